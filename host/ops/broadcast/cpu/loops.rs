//! The vectorised loops over contiguous elements: one for each formula and type.

use multiversion::multiversion;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::{Apply, Cost, Formula};

pub(super) fn apply<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) {
    let done = match formula.cost(T::DTYPE) {
        Cost::Cheap => cheap(formula, out, x, y),
        Cost::Costly => costly(formula, out, x, y),
        Cost::Gamma => formula.gamma(Slices { out, x, y }),
    };
    done.expect("an op's domain has only the dtypes that its formula is defined for");
}

#[multiversion(targets("x86_64+avx2"))]
fn cheap<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) -> Option<()> {
    formula.cheap(Slices { out, x, y })
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn costly<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) -> Option<()> {
    formula.costly(Slices { out, x, y })
}

/// Rounding to `bf16`, and packing the truths of 8-byte elements, take so many instructions that only the
/// widest vectors keep up with memory.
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

    #[inline(always)]
    fn arithmetic_or(
        self,
        quick: impl Fn(T, T) -> (T, bool) + Copy,
        general: impl Fn(T, T) -> T + Copy,
    ) {
        const BATCH: usize = 256;
        let out = bytemuck::cast_slice_mut::<_, T>(self.out).chunks_mut(BATCH);
        for ((out, x), y) in out.zip(self.x.chunks(BATCH)).zip(self.y.chunks(BATCH)) {
            let mut misses = 0u32;
            for ((result, &x), &y) in out.iter_mut().zip(x).zip(y) {
                let holds;
                (*result, holds) = quick(x, y);
                misses += u32::from(!holds);
            }
            if misses > 0 {
                zip_map(out, x, y, general);
            }
        }
    }
}

#[inline(always)]
fn zip_map<T: Copy, R>(out: &mut [R], x: &[T], y: &[T], f: impl Fn(T, T) -> R) {
    for ((result, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *result = f(x, y);
    }
}
