//! The vectorised loops over contiguous elements: one for each formula and type.

use multiversion::multiversion;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::{Apply, Cost, Formula};

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn apply<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) {
    let slices = Slices { out, x, y };
    let done = match formula.cost(T::DTYPE) {
        Cost::Cheap => formula.cheap(slices),
        Cost::Costly => formula.costly(slices),
        Cost::Gamma => formula.gamma(slices),
    };
    done.expect("an op's domain has only the dtypes that its formula is defined for");
}

/// Rounding to `bf16` takes so many instructions that only the widest vectors keep up with memory.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
pub(super) fn apply_with_avx512<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) {
    formula.cheap(Slices { out, x, y }).expect("the formula is a cheap one");
}

struct Slices<'a, T> {
    out: &'a mut [u8],
    x: &'a [T],
    y: &'a [T],
}

impl<T: Number> Apply<T> for Slices<'_, T> {
    type Output = ();

    #[inline(always)]
    fn arithmetic(self, f: impl Fn(T, T) -> T + Copy) {
        zip_map(bytemuck::cast_slice_mut(self.out), self.x, self.y, f);
    }

    #[inline(always)]
    fn predicate(self, f: impl Fn(T, T) -> bool + Copy) {
        zip_map(self.out, self.x, self.y, |x, y| f(x, y).into());
    }
}

#[inline(always)]
fn zip_map<T: Copy, R>(out: &mut [R], x: &[T], y: &[T], f: impl Fn(T, T) -> R) {
    for ((result, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *result = f(x, y);
    }
}
