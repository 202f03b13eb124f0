//! More samples in one bin or cell than a 32-bit counter holds, through every strategy. The data is
//! one constant row, repeated, so it takes no memory.

use super::{Scale, Test, assert_holds};
use crate::target::{Verdict, named};
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, HistogramAccumulator,
    HistogramOptions, Outliers, Result, Tensor, broadcast_in_place, confusion_matrix, hamming,
    histogram,
};

pub const TESTS: &[Test] =
    named![one_bin, one_cell, one_distance, one_kind_of_outlier, one_cell_of_scores];

fn row(device: &Device, scale: &Scale, dtype: DType, value: u8) -> Result<Tensor> {
    let mut row = Tensor::zeros(device, dtype, &[scale.side])?;
    broadcast_in_place(BinaryOp::Add, &mut row, value)?;
    Ok(row)
}

fn shape(scale: &Scale) -> [usize; 2] {
    [scale.side + 1, scale.side]
}

fn one_bin(device: &Device, scale: &Scale) -> Verdict {
    use DType::*;
    let by_pattern = [U8, I16, BF16].map(|dtype| (dtype, scale.bins[0]));
    let by_element = [F32, I64].into_iter().flat_map(|dtype| scale.bins.map(|bins| (dtype, bins)));
    // Packed counters of even and odd bins overflow differently.
    for ((dtype, bins), value) in by_element.chain(by_pattern).zip([2, 3].into_iter().cycle()) {
        let row = row(device, scale, dtype, value)?;
        let x = row.broadcast_to(&shape(scale))?;
        let counts = histogram(&x, HistogramOptions::new(bins).range(0.0, bins as f64))?.counts;
        assert_holds(&counts, 0, &[(value.into(), x.len() as i64)])?;
    }
    let row = row(device, scale, F32, 3)?;
    let one_by_one = row.slice(0, ..1, 1)?.broadcast_to(&[scale.len()])?;
    assert_holds(&histogram(&one_by_one, 3)?.counts, 0, &[(1, scale.len() as i64)])?;
    Ok(())
}

fn one_cell(device: &Device, scale: &Scale) -> Verdict {
    let ([few, some, many], shape) = (scale.classes, shape(scale));
    let samples = (shape[0] * shape[1]) as i64;
    for (dtype, classes, prediction, weights) in [
        (DType::U8, few, 1, None),
        (DType::U8, some, 2, None),
        (DType::U8, 250, 1, None),
        (DType::U8, 250, 2, None),
        (DType::I32, few, 2, None),
        (DType::I32, many, 1, None),
        (DType::I32, many, 2, None),
        (DType::U8, few, 1, Some(DType::U8)),
        (DType::U8, many, 1, Some(DType::U8)),
        (DType::U8, many, 2, Some(DType::I64)),
        (DType::U8, few, 2, Some(DType::F32)),
        (DType::U8, many, 1, Some(DType::F16)),
        (DType::U8, many, 2, Some(DType::F64)),
    ] {
        let (labels, predictions) =
            (row(device, scale, dtype, 1)?, row(device, scale, dtype, prediction)?);
        let (labels, predictions) =
            (labels.broadcast_to(&shape)?, predictions.broadcast_to(&shape)?);
        let threes = row(device, scale, weights.unwrap_or(dtype), 3)?;
        let (options, threes) = (ConfusionOptions::from(classes), threes.broadcast_to(&shape)?);
        let options = if weights.is_some() { options.weights(&threes) } else { options };
        let matrix = confusion_matrix(&labels, &predictions, options)?;
        let cell = classes + usize::from(prediction);
        match weights.map(DType::is_float) {
            None => assert_holds(&matrix, 0, &[(cell, samples)]),
            Some(false) => assert_holds(&matrix, 0, &[(cell, 3 * samples)]),
            Some(true) => assert_holds(&matrix, 0.0, &[(cell, 3.0 * samples as f64)]),
        }?;
    }
    Ok(())
}

/// A single launch's total passes the limit here.
fn one_distance(device: &Device, scale: &Scale) -> Verdict {
    for dtype in [DType::I8, DType::I64] {
        let (zeros, mut ones) = (row(device, scale, dtype, 0)?, row(device, scale, dtype, 0)?);
        broadcast_in_place(BinaryOp::Subtract, &mut ones, 1)?;
        let (x, y) = (zeros.broadcast_to(&shape(scale))?, ones.broadcast_to(&shape(scale))?);
        assert_eq!(hamming(&x, &y)?.to_scalar::<i64>()? as usize, 8 * dtype.size() * x.len());
    }
    Ok(())
}

fn one_kind_of_outlier(device: &Device, scale: &Scale) -> Verdict {
    let (shape, by_element) = (shape(scale), scale.bins.map(|bins| (DType::F32, bins)));
    let samples = (shape[0] * shape[1]) as u64;
    let cases = by_element.into_iter().chain([(DType::F16, 4), (DType::F64, 4)]);
    for ((dtype, bins), kind) in cases.zip((0..3).cycle()) {
        let options = HistogramOptions::new(bins).range(0.0, bins as f64);
        let mut seen = HistogramAccumulator::new(device, dtype, options)?;
        let mut row = row(device, scale, dtype, 3)?;
        seen.update(row.broadcast_to(&shape)?)?;
        broadcast_in_place(BinaryOp::Multiply, &mut row, [f64::NAN, -1.0, f64::INFINITY][kind])?;
        seen.update(row.broadcast_to(&shape)?)?;
        let [nan, underflow, overflow] = [0, 1, 2].map(|other| samples * u64::from(other == kind));
        assert_eq!(seen.outliers()?, Outliers { nan, underflow, overflow }, "{seen:?}");
        assert_holds(&seen.histogram()?.counts, 0, &[(3, samples as i64)])?;
    }
    Ok(())
}

/// With the classes as planes and as rows, and of a dtype that has no kernel of its own.
fn one_cell_of_scores(device: &Device, scale: &Scale) -> Verdict {
    let ([rows, columns], labels) = (shape(scale), row(device, scale, DType::U8, 1)?);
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
