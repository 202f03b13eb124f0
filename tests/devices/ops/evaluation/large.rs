//! More samples in a batch, and in a cell, than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, constant_row, set};
use crate::support::assert_refused;
use crate::target::{Verdict, named};
use twinops::{BinaryOp, ConfusionAccumulator, DType, Device, Tensor, broadcast_in_place, f16};

pub const TESTS: &[LargeTest] = named![accumulated_batches, one_cell_of_scores];

fn accumulated_batches(device: &Device, scale: &Scale) -> Verdict {
    let (mut labels, usual) = (scale.marked(device, 0u8, 1)?, scale.len() as i64 - 3);
    let mut scores = Tensor::zeros(device, DType::F16, &[scale.len(), 2])?;
    set(&mut scores, 2 * scale.limit() + 1, f16::ONE)?;
    let mut totals = ConfusionAccumulator::new(device, 2)?;
    totals.update(&labels, &labels)?;
    totals.update_scores(&labels, &scores, 1)?;
    let expected = [2 * usual, 0, 2, 4];
    assert_eq!(totals.counts()?.to_vec::<i64>()?, expected);

    set(&mut labels, scale.limit() + 1, 2u8)?;
    let refusal = totals.update_scores(&labels, &scores, 1).and_then(|()| totals.counts());
    assert_refused(refusal, "label_out_of_range", &format!("[{}]", scale.limit() + 1));
    assert_eq!(totals.counts()?.to_vec::<i64>()?, expected);
    Ok(())
}

/// With the classes as planes and as rows, and of a dtype that has no kernel of its own.
fn one_cell_of_scores(device: &Device, scale: &Scale) -> Verdict {
    let ([rows, columns], labels) =
        (scale.repeated_rows(), constant_row(device, scale, DType::U8, 1)?);
    let labels = labels.broadcast_to(&[rows, columns])?;
    for (dtype, classes, axis) in [(DType::F16, 3, 1), (DType::F32, 8, 2), (DType::I8, 3, 1)] {
        let mut shape = vec![rows, columns];
        shape.insert(axis, classes);
        let mut scores = Tensor::zeros(device, dtype, &shape[1..])?;
        let best = scores.view_mut().slice(axis - 1, 2..3, 1)?;
        broadcast_in_place(BinaryOp::Add, best, 1)?;
        let mut totals = ConfusionAccumulator::new(device, classes)?;
        totals.update_scores(&labels, scores.broadcast_to(&shape)?, axis)?;
        assert_holds(&totals.counts()?, 0, &[(classes + 2, labels.len() as i64)])?;
    }
    Ok(())
}
