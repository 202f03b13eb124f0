//! Drivers that fail, and processes that fork.

#[cfg(target_os = "linux")]
mod forks;
pub mod injected;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod mock;

use crate::every_op::{Value, forms, inputs};
use crate::suite::suites;
use libtest_mimic::Trial;
use twinops::{Device, Grid, HistogramOptions, Result, Tensor, gather_nd, map};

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
    let others = [
        ("a long upload", upload),
        ("map", |x, y| map(&kernels::weighted, (x, y))),
        ("launch", launch),
        ("a graph", replay),
        ("a second stream", on_a_second_stream),
    ];
    calls.chain(uses).chain(others).collect()
}

mod kernels {
    use twinops_device::{In, Out, elementwise, kernel};

    #[elementwise]
    pub fn weighted(x: i32, y: i32) -> i32 {
        3 * x + y
    }

    #[kernel]
    pub fn double(x: In<i32>, out: Out<i32>) {
        for (index, slot) in out.mine() {
            slot.set(2 * x.at(index));
        }
    }
}

fn launch(x: &Tensor, _: &Tensor) -> Result<Tensor> {
    if x.device().is_cpu() {
        return x * 2;
    }
    let mut out = Tensor::empty(x.device(), x.dtype(), x.shape())?;
    x.device().launch(&kernels::double, Grid::new([1; 3], [32, 1, 1]), (x, &mut out))?;
    Ok(out)
}

fn replay(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let checked = || gather_nd((x + y)?, y.slice(1, ..2, 1)?, 0);
    if x.device().is_cpu() {
        return checked();
    }
    let (mut graph, result) = x.device().capture(checked)?;
    graph.replay().map(|()| result)
}

fn on_a_second_stream(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    (x.to_device(&x.device().new_stream()?)? * 2)?.to_device(x.device())? + y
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
