//! Binary codes.

use crate::{Array, Draw};
use twinops::DType;

/// How many bytes may be compared, for each element that another op would be given.
const WORK: usize = 32;

pub fn dtype(draw: &mut Draw) -> DType {
    if draw.one_in(3) { DType::U8 } else { draw.dtype(DType::is_int) }
}

/// The elements in a code.
pub fn len(draw: &mut Draw, dtype: DType, size: usize) -> usize {
    match draw.rng.u32(..40) {
        0 => 0,
        1..16 => draw.pick(&[8, 16, 32, 32, 48, 64, 96, 128, 256]) / dtype.size(),
        16..30 => draw.rng.usize(1..=70),
        _ => draw.between(1, size),
    }
}

/// How many pairs of codes cost about as much as `size` elements.
pub fn pairs(dtype: DType, len: usize, size: usize) -> usize {
    (WORK * size / (len * dtype.size()).max(WORK)).max(4)
}

/// The most codes in one input.
pub fn most_rows(draw: &Draw, len: usize) -> usize {
    (draw.most_elements / len.max(1)).max(2)
}

pub fn array(draw: &mut Draw, dtype: DType, shape: &[usize]) -> Array {
    match draw.rng.u32(..3) {
        0 => draw.any_array(dtype, shape),
        _ => draw.array_of_bits(dtype, shape, &mut |draw| draw.rng.u64(..)),
    }
}

/// Makes most rows of both arrays copies of a few codes, some with a bit flipped.
pub fn cluster(draw: &mut Draw, codes: &mut Array, queries: &mut Array) {
    let (len, width) = (codes.shape().get(1).copied().unwrap_or(1), 8 * codes.dtype().size());
    if codes.bits.is_empty() {
        return;
    }
    let centres = codes.bits[..len * draw.between(1, codes.bits.len() / len)].to_vec();
    for row in codes.bits.chunks_exact_mut(len).chain(queries.bits.chunks_exact_mut(len)) {
        if !draw.one_in(4) {
            row.copy_from_slice(&centres[len * draw.below(centres.len() / len)..][..len]);
            (0..draw.below(3)).for_each(|_| row[draw.below(len)] ^= 1 << draw.below(width));
        }
    }
}
