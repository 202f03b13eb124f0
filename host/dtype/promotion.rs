//! The type that two operands are computed in, and a plain number's value in that type.

use crate::DType::{self, *};
use crate::{bf16, f16};
use twinops_kernels::number::{Float, promotes_to};

/// NumPy's `result_type`, with `bf16` as a second half-precision type.
pub(crate) fn result_type(x: DType, y: DType) -> DType {
    const NARROWEST_FIRST: [DType; 12] =
        [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32];
    let holds_both = |&target: &DType| promotes_to(x, target) && promotes_to(y, target);
    if x == y { x } else { NARROWEST_FIRST.into_iter().find(holds_both).unwrap_or(F64) }
}

/// The bits of `value` in an int type or `bool`, if that holds it.
pub(crate) fn int_bits(dtype: DType, value: i128) -> Option<u64> {
    let count = if dtype == Bool { 2 } else { 1i128 << (8 * dtype.size()) };
    let least = if dtype.is_signed_int() { -count / 2 } else { 0 };
    (least..least + count).contains(&value).then_some((value & (count - 1)) as u64)
}

/// The bits of the value of a float type that is nearest to `value`.
pub(crate) fn float_bits(dtype: DType, value: f64) -> u64 {
    match dtype {
        F16 => f16::narrow(round_to_odd(value)).to_bits().into(),
        BF16 => bf16::narrow(round_to_odd(value)).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Of the two `f32`s around an inexact `value`, the odd one. Rounding that again, to a half, cannot
/// meet a false tie.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    match value.partial_cmp(&nearest.into()) {
        _ if nearest.to_bits() & 1 == 1 => nearest,
        Some(std::cmp::Ordering::Less) => nearest.next_down(),
        Some(std::cmp::Ordering::Greater) => nearest.next_up(),
        _ => nearest,
    }
}
