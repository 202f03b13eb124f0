//! The type that two operands are computed in, and a plain number's value in that type.

use crate::DType::{self, *};
use twinops_kernels::number::promotes_to;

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
