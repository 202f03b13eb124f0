//! The vectorised loops over contiguous elements: one for each formula and type.

use crate::cpu::{reader, slice, slice_mut};
use crate::{DType, bf16, f16};
use multiversion::multiversion;
use twinops_kernels::broadcast::formula::{Apply, Cost, Formula};
use twinops_kernels::dtype::extend_int;
use twinops_kernels::number::Number;

/// Applies a formula to a number of elements, given the addresses of the output, `x` and `y`, and
/// says whether it met a negative integer exponent. The output must not overlap an input.
pub(super) type Loop = unsafe fn(Formula, [usize; 3], usize) -> bool;

/// Converts a number of elements from a dtype, given the target's address and then the source's.
pub(super) type Conversion = unsafe fn(DType, [usize; 2], usize);

/// Evaluates `$body` with `$T` as the Rust type of a dtype. For `bool` that is `u8`.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body; I8 i8, I16 i16, I32 i32, I64 i64, U16 u16, U32 u32, U64 u64,
            F16 f16, BF16 bf16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident => $body:expr; $($variant:ident $rust:ty),+) => {
        match $dtype {
            $(DType::$variant => { type $T = $rust; $body })+
            _ => { type $T = u8; $body }
        }
    };
}

pub(super) fn formula_loop(dtype: DType) -> Loop {
    with_type!(dtype, T => compute::<T>)
}

unsafe fn compute<T: Number>(formula: Formula, [out, x, y]: [usize; 3], len: usize) -> bool {
    let out_size = if formula.is_predicate() { 1 } else { size_of::<T>() };
    // SAFETY: the contract of a `Loop`. Predicates write only 0 and 1, and so does any formula on
    // `bool`s that have been converted.
    let (out, x, y) =
        unsafe { (slice_mut(out, len * out_size), slice::<T>(x, len), slice::<T>(y, len)) };
    #[cfg(target_arch = "x86_64")]
    if const { matches!(T::DTYPE, DType::F16) } && super::f16c::serves(formula) {
        // SAFETY: `serves` has found the instructions.
        unsafe {
            super::f16c::apply(formula, out, bytemuck::cast_slice(x), bytemuck::cast_slice(y))
        };
        return false;
    }
    #[cfg(target_arch = "x86_64")]
    if const { matches!(T::DTYPE, DType::BF16) }
        && formula.cost(T::DTYPE) == Cost::Cheap
        && is_x86_feature_detected!("avx512bw")
    {
        // SAFETY: the processor has the instructions.
        unsafe { apply_with_avx512(formula, Slices { out, x, y }) };
        return false;
    }
    apply::<T>(formula, out, x, y);
    let is_negative = |value: &T| (extend_int(T::DTYPE, value.to_bits()) as i64) < 0;
    formula.checks_exponent(T::DTYPE) && y.iter().any(is_negative)
}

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
fn apply_with_avx512<T: Number>(formula: Formula, slices: Slices<'_, T>) {
    formula.cheap(slices).expect("the formula is a cheap one");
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

pub(super) fn conversion_to(target: DType) -> Conversion {
    with_type!(target, T => convert::<T>)
}

unsafe fn convert<T: Number>(source: DType, [to, from]: [usize; 2], len: usize) {
    // SAFETY: the contract of a `Conversion`.
    let (to, from) = unsafe { (slice_mut::<T>(to, len), slice(from, len * source.size())) };
    reader::convert(source, from, to);
}
