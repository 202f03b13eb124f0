//! Random Hamming distances.

use super::Draw;
use super::sizes::MOST_AXES;
use crate::call::{Call, Op};
use twinops::DType;

pub(super) fn total(draw: &mut Draw) -> (Call, DType) {
    let (dtype, shape) = (dtype(draw), draw.any_shape());
    (call(draw, Op::Hamming, dtype, [shape.clone(), shape]), draw.count_dtype())
}

pub(super) fn rows(draw: &mut Draw) -> (Call, DType) {
    let (dtype, size, rank) = (dtype(draw), draw.size(), draw.rank().min(MOST_AXES - 1));
    let len = code_len(draw, dtype, size);
    let rows = draw.shape((size / len.max(1)).max(3), rank);
    let mut shapes = [draw.stretching_to(&rows), rows];
    if draw.one_in(4) {
        shapes[1] = draw.stretching_to(&shapes[1]);
    }
    draw.rng.shuffle(&mut shapes);
    shapes.iter_mut().for_each(|shape| shape.push(len));
    (call(draw, Op::HammingRows, dtype, shapes), DType::I32)
}

pub(super) fn pairs(draw: &mut Draw) -> (Call, DType) {
    /// How many elements may be compared, for each that another op would be given.
    const WORK: usize = 32;

    let (dtype, size) = (dtype(draw), draw.size());
    let len = code_len(draw, dtype, size);
    let rows = draw.shape((WORK * size / (len * dtype.size()).max(WORK)).max(4), 2);
    let most_rows = (draw.most_elements / len.max(1)).max(2);
    let shapes = [0, 1].map(|side| vec![rows[side].min(most_rows), len]);
    (call(draw, Op::HammingPairs, dtype, shapes), DType::I32)
}

fn dtype(draw: &mut Draw) -> DType {
    if draw.one_in(3) { DType::U8 } else { draw.dtype(DType::is_int) }
}

fn code_len(draw: &mut Draw, dtype: DType, size: usize) -> usize {
    match draw.rng.u32(..40) {
        0 => 0,
        1..16 => draw.pick(&[8, 16, 32, 32, 48, 64, 96, 128, 256]) / dtype.size(),
        16..30 => draw.rng.usize(1..=70),
        _ => draw.between(1, size),
    }
}

fn call(draw: &mut Draw, op: Op, dtype: DType, [x, y]: [Vec<usize>; 2]) -> Call {
    let shapes = [x, draw.rarely_wrong(&y)];
    let codes = shapes.map(|shape| match draw.rng.u32(..3) {
        0 => draw.any_array(dtype, &shape),
        _ => draw.array(dtype, &shape, |draw| draw.rng.u64(..)),
    });
    Call::new(op, codes)
}
