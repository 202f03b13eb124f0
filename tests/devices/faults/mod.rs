//! Drivers that fail, and processes that fork.

#[cfg(target_os = "linux")]
mod forks;
mod injected;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod mock;

use crate::every_op::{OPS, Value, inputs};
use libtest_mimic::Trial;
use twinops::{
    BinaryOp, ConfusionAccumulator, DType, Device, HistogramAccumulator, HistogramOptions, Result,
    Tensor, broadcast, defer_checks, gather_nd, hamming_search, min_max, pack_bits,
};

pub fn trials() -> Vec<Trial> {
    let trials = [
        injected::trials(),
        #[cfg(target_os = "linux")]
        forks::trials(),
        #[cfg(all(feature = "cuda", target_os = "linux"))]
        mock::trials(),
    ];
    trials.into_iter().flatten().collect()
}

/// It takes two [`inputs`].
type Job = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// Every op, and whole uses of what is more than one call.
fn jobs() -> Vec<(&'static str, Job)> {
    let longer: [(_, Job); 6] = [
        ("min_max", |x, _| Ok(min_max(x)?.to_tensor())),
        ("calibration", calibrate),
        ("evaluation", evaluate),
        ("search", |x, y| {
            let [codes, queries] = [x, y].map(|x| pack_bits(broadcast(BinaryOp::Less, x, 3)?));
            Ok(hamming_search(codes?, queries?.slice(0, ..2, 1)?, 3)?.ids)
        }),
        ("deferred checks", |x, y| defer_checks(|| gather_nd(x, y.slice(1, ..2, 1)?, 0))),
        ("a long upload", |x, _| long(&x.to_device(&Device::cpu())?)?.to_device(x.device())),
    ];
    OPS.iter().map(|op| (op.name, op.call)).chain(longer).collect()
}

/// The input repeated to several of the tiny card's chunks.
fn long(x: &Tensor) -> Result<Tensor> {
    x.broadcast_to(&[&[9000usize.div_ceil(x.len())], x.shape()].concat())?.to_contiguous()
}

fn ten_bins() -> HistogramOptions {
    HistogramOptions::new(10).range(1.0, 4.0)
}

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

fn evaluate(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let classes = x.shape()[1];
    let mut totals = ConfusionAccumulator::new(x.device(), classes)?;
    totals.update(x, y.to_device(&Device::cpu())?)?;
    totals.update_scores(x.slice(1, ..1, 1)?.reshape(&x.shape()[..1])?, y, 1)?;
    totals.merge(&ConfusionAccumulator::from_counts(x.device(), classes, totals.counts()?)?)?;
    totals.counts()
}

/// What the twins make of a job.
fn expected(job: Job, shape: [usize; 2]) -> Result<Value> {
    let [x, y] = inputs(&Device::cpu(), shape)?;
    Value::of(&job(&x, &y)?)
}
