//! Random gathers.

use super::Draw;
use super::sizes::MOST_AXES;
use crate::array::{Array, truncate};
use crate::call::{Call, Op};
use twinops::DType;

pub(super) fn call(draw: &mut Draw) -> (Call, DType) {
    let batch_dims = draw.pick(&[0, 0, 0, 0, 1, 1, 2, 3]);
    let mut axes_within = |usual: &[usize], taken: usize| {
        let room = MOST_AXES - batch_dims - taken;
        if draw.one_in(10) { draw.rng.usize(..=room) } else { draw.pick(usual).min(room) }
    };
    let depth = axes_within(&[1, 1, 1, 2, 2, 3], 0);
    let slice_rank = axes_within(&[0, 0, 1, 1, 1, 2, 3], depth);
    let tuple_rank = axes_within(&[0, 1, 1, 1, 1, 2, 3], slice_rank.max(1));

    // Each part of the result takes a share of what the parts before it left.
    let (size, table_size) = (draw.size(), draw.size());
    let mut taken = 1;
    let mut part = |draw: &mut Draw, rank: usize, most: usize| {
        let share = draw.between(1, (size / taken).min(most));
        let shape = draw.shape(share, rank);
        taken *= shape.iter().product::<usize>().max(1);
        shape
    };
    let (slice, batch) = (part(draw, slice_rank, size), part(draw, batch_dims, 300));
    let tuples = draw.shape(size / taken, tuple_rank);
    let indexed = draw.shape((table_size / taken).max(3), depth);

    let dtype = draw.dtype(|_| true);
    let shape = [&batch[..], &indexed, &slice].concat();
    let bits = (0..shape.iter().product()).map(|_: usize| truncate(dtype, draw.rng.u64(..)));
    let data = Array { dtype, bits: bits.collect(), shape };
    let shape = [&draw.rarely_wrong(&batch)[..], &tuples, &[depth]].concat();
    let indices = indices(draw, &shape, &indexed);
    (Call::new(Op::Gather { batch_dims }, [data, indices]), dtype)
}

fn indices(draw: &mut Draw, shape: &[usize], indexed: &[usize]) -> Array {
    let (dtype, has_negatives) = (draw.pick(&[DType::I32, DType::I64]), draw.rng.bool());
    let len_at = |position: usize| indexed[position % indexed.len()] as i64;
    // Fractions of an axis, so that constant, sorted and repeated indices come about on each.
    let fractions = draw.array(DType::U32, shape, |draw| draw.rng.u64(..));
    let index = |(position, fraction): (usize, u64)| {
        let index = (fraction as i64 * len_at(position)) >> 32;
        let from_end = has_negatives && draw.rng.bool();
        truncate(dtype, (if from_end { index - len_at(position) } else { index }) as u64)
    };
    let bits = fractions.bits.into_iter().enumerate().map(index).collect();
    let mut indices = Array { dtype, shape: shape.to_vec(), bits };
    if draw.one_in(6) {
        draw.plant(&mut indices, |draw, position| {
            let (len, nasty) = (len_at(position), draw.nasty(dtype) as i64);
            draw.pick(&[len, -len - 1, 1 << 32, -1 << 32, nasty]) as u64
        });
    }
    indices
}
