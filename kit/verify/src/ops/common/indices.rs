//! Indices, of which a few may be out of bounds.

use crate::array::truncate;
use crate::{Array, Draw};
use twinops::DType;

/// Tuples into axes of the `indexed` lengths. Too narrow a dtype wraps them.
pub fn indices(draw: &mut Draw, shape: &[usize], indexed: &[usize], dtype: DType) -> Array {
    let has_negatives = dtype.is_signed_int() && draw.rng.bool();
    let len_at = |position: usize| indexed[position % indexed.len()] as i64;
    // Fractions of an axis, so that constant, sorted and repeated indices come about on each.
    let fractions = draw.array_of_bits(DType::U32, shape, &mut |draw| draw.rng.u64(..));
    let index = |(position, fraction): (usize, u64)| {
        let index = (fraction as i64 * len_at(position)) >> 32;
        let from_end = has_negatives && draw.rng.bool();
        truncate(dtype, (if from_end { index - len_at(position) } else { index }) as u64)
    };
    let bits = fractions.bits.into_iter().enumerate().map(index).collect();
    let mut indices = Array { dtype, shape: shape.to_vec(), bits };
    if draw.one_in(6) {
        draw.plant(&mut indices, &mut |draw, position| {
            let (len, nasty) = (len_at(position), draw.nasty(dtype) as i64);
            draw.pick(&[len, -len - 1, 1 << 32, -1 << 32, nasty]) as u64
        });
    }
    indices
}

/// Mostly one that holds an index into an axis of that length.
pub fn any_int(draw: &mut Draw, len: usize) -> DType {
    match draw.dtype(DType::is_int) {
        dtype if len >> (8 * dtype.size() - 1) == 0 || draw.one_in(10) => dtype,
        _ => DType::I32,
    }
}
