//! An accumulator whose driver fails.

use crate::faults::injected::{assert_whole, for_each_fault};
use crate::faults::ten_bins;
use crate::faults::{Job, long};
use crate::target::Verdict;
use twinops::{DType, Device, HistogramAccumulator, Result, Tensor};

pub const JOBS: &[(&str, Job)] = &[("calibration", calibrate)];

fn calibrate(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let mut seen = HistogramAccumulator::new(x.device(), DType::I32, ten_bins())?;
    seen.update(x)?;
    seen.update(long(&y.to_device(&Device::cpu())?)?)?;
    let (counts, outliers) = (seen.histogram()?.counts, seen.outliers()?);
    seen.merge(&HistogramAccumulator::from_counts(
        x.device(),
        DType::I32,
        ten_bins(),
        &counts,
        outliers,
    )?)?;
    Ok(seen.histogram()?.counts)
}

pub fn half_a_batch_is_never_reported() -> Verdict {
    let batch = long(&Tensor::from_vec(vec![2, 3], &[2])?)?;
    for_each_fault(|device, fault| {
        let mut seen = HistogramAccumulator::new(device, DType::I32, ten_bins())?;
        let update = fault.during(|| seen.update(&batch));
        assert_whole(update, seen.histogram().map(|found| found.counts), batch.len())?;
        seen.reset()?;
        assert_whole(Ok(()), seen.histogram().map(|found| found.counts), 0)
    })
}
