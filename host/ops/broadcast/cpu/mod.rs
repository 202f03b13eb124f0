//! The broadcasting twin.

mod by_constant;
#[cfg(target_arch = "x86_64")]
mod f16c;
mod loops;
mod rounding;
mod vector_ints;

use super::Request;
use crate::cpu::{slice, slice_mut};
use crate::dtype::cast::with_type;
use crate::elementwise::Source;
use crate::{DType, Result};
use by_constant::Shortcut;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::{Cost, Formula};

pub(super) fn run(request: &Request) -> Result<()> {
    let (&Request { formula, dtype, .. }, job) = (request, request.job());
    let shortcut = match request.sources[1] {
        Source::Constant(bits) => Shortcut::new(formula.kind, dtype, bits),
        Source::Tensor(_) => None,
    };
    let grain = match formula.cost(dtype) {
        _ if shortcut.is_some() => job.memory_bound_grain(),
        Cost::Cheap => job.memory_bound_grain(),
        Cost::Costly => 4096,
        Cost::Gamma => 512,
    };
    let compute: unsafe fn(_, _, _, _) -> _ = with_type!(dtype, T => compute::<T>);
    // SAFETY: the request's tensors are on the CPU and borrowed, the output exclusively, and the job
    // gives lines as `compute` asks for them.
    let error = unsafe {
        let saw_negative =
            job.run_on_cpu(grain, &|lines, len| compute(formula, shortcut.as_ref(), lines, len));
        saw_negative.then(|| request.exponents()?.first_error_on_cpu())
    };
    error.flatten().map_or(Ok(()), Err)
}

/// Applies a formula to `len` elements, and says whether it met a negative integer exponent.
///
/// # Safety
/// The operands must be contiguous, the inputs of type `T`, and the output overlap neither.
unsafe fn compute<T: Number>(
    formula: Formula,
    shortcut: Option<&Shortcut>,
    [out, x, y]: [usize; 3],
    len: usize,
) -> bool {
    let out_size = if formula.is_predicate() { 1 } else { size_of::<T>() };
    // SAFETY: the caller's contract. Predicates write only 0 and 1, and so does any formula on
    // `bool`s that have been converted.
    let (out, x, y) =
        unsafe { (slice_mut(out, len * out_size), slice::<T>(x, len), slice::<T>(y, len)) };
    if let Some(shortcut) = shortcut {
        by_constant::apply(shortcut, bytemuck::cast_slice_mut(out), x);
        return false;
    }
    #[cfg(target_arch = "x86_64")]
    if const { matches!(T::DTYPE, DType::F16) } && f16c::serves(formula) {
        // SAFETY: `serves` has found the instructions.
        unsafe { f16c::apply(formula, out, bytemuck::cast_slice(x), bytemuck::cast_slice(y)) };
        return false;
    }
    #[cfg(target_arch = "x86_64")]
    if const { matches!(T::DTYPE, DType::BF16) || size_of::<T>() == 8 }
        && (T::DTYPE == DType::BF16 || formula.is_predicate())
        && formula.cost(T::DTYPE) == Cost::Cheap
        && is_x86_feature_detected!("avx512bw")
    {
        // SAFETY: the processor has the instructions.
        unsafe { loops::apply_with_avx512(formula, out, x, y) };
        return false;
    }
    if const { T::DTYPE.is_int() } {
        vector_ints::apply(formula, out, x, y);
    } else {
        loops::apply(formula, out, x, y);
    }
    let is_negative = |value: &T| (extend_int(T::DTYPE, value.to_bits()) as i64) < 0;
    formula.checks_exponent(T::DTYPE) && y.iter().fold(false, |any, y| any | is_negative(y))
}
