//! Drivers that fail, and processes that fork.

#[cfg(target_os = "linux")]
mod forks;
pub mod injected;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod mock;

use crate::every_op::{Value, forms, inputs};
use crate::suite::suites;
use libtest_mimic::Trial;
use twinops::{Device, HistogramOptions, Result, Tensor};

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
pub type Job = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// Every op, and whole uses of what is more than one call.
fn jobs() -> Vec<(&'static str, Job)> {
    let calls = forms().iter().map(|form| (form.name, form.call));
    let uses = suites().into_iter().flat_map(|suite| suite.jobs).copied();
    let upload: Job = |x, _| long(&x.to_device(&Device::cpu())?)?.to_device(x.device());
    calls.chain(uses).chain([("a long upload", upload)]).collect()
}

/// The input repeated to several of the tiny card's chunks.
pub fn long(x: &Tensor) -> Result<Tensor> {
    x.broadcast_to(&[&[9000usize.div_ceil(x.len())], x.shape()].concat())?.to_contiguous()
}

pub fn ten_bins() -> HistogramOptions {
    HistogramOptions::new(10).range(1.0, 4.0)
}

/// What the twins make of a job.
fn expected(job: Job, shape: [usize; 2]) -> Result<Value> {
    let [x, y] = inputs(&Device::cpu(), shape)?;
    Value::of(&job(&x, &y)?)
}
