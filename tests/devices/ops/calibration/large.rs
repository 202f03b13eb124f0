//! More host data, and more outliers of a kind, than 32 bits can number.

use crate::large::{LargeTest, Scale, assert_holds, constant_row};
use crate::target::{Verdict, named};
use twinops::{
    BinaryOp, DType, Device, HistogramAccumulator, HistogramOptions, Outliers, broadcast_in_place,
};

pub const TESTS: &[LargeTest] = named![transfers, one_kind_of_outlier];

fn transfers(device: &Device, scale: &Scale) -> Verdict {
    let on_cpu = scale.marked(device, 1u8, 2)?.to_device(&Device::cpu())?;
    assert_holds(&on_cpu.to_device(device)?, 1u8, &scale.marks().map(|position| (position, 2)))?;
    let options = HistogramOptions::new(2).range(1.0, 2.0);
    let mut streamed = HistogramAccumulator::new(device, DType::U8, options)?;
    streamed.update(&on_cpu)?;
    assert_eq!(streamed.histogram()?.counts.to_vec::<i64>()?, [scale.len() as i64 - 3, 3]);
    Ok(())
}

fn one_kind_of_outlier(device: &Device, scale: &Scale) -> Verdict {
    let (shape, by_element) = (scale.repeated_rows(), scale.bins.map(|bins| (DType::F32, bins)));
    let samples = (shape[0] * shape[1]) as u64;
    let cases = by_element.into_iter().chain([(DType::F16, 4), (DType::F64, 4)]);
    for ((dtype, bins), kind) in cases.zip((0..3).cycle()) {
        let options = HistogramOptions::new(bins).range(0.0, bins as f64);
        let mut seen = HistogramAccumulator::new(device, dtype, options)?;
        let mut row = constant_row(device, scale, dtype, 3)?;
        seen.update(row.broadcast_to(&shape)?)?;
        broadcast_in_place(BinaryOp::Multiply, &mut row, [f64::NAN, -1.0, f64::INFINITY][kind])?;
        seen.update(row.broadcast_to(&shape)?)?;
        let [nan, underflow, overflow] = [0, 1, 2].map(|other| samples * u64::from(other == kind));
        assert_eq!(seen.outliers()?, Outliers { nan, underflow, overflow }, "{seen:?}");
        assert_holds(&seen.histogram()?.counts, 0, &[(3, samples as i64)])?;
    }
    Ok(())
}
