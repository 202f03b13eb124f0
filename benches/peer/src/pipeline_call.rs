//! Calls that keep their result to themselves, until it is collected.

use crate::{Call, Work};
use anyhow::{Context, Result};
use twinops::{
    ConfusionAccumulator, ConfusionOptions, Device, HistogramAccumulator, HistogramOptions,
    Neighbors, Tensor,
};

/// A `step` changes the `state`, of which `result` makes the workload's output.
struct Stateful<State, Step> {
    state: State,
    step: Step,
    result: fn(&State) -> Result<Tensor>,
    out: Tensor,
}

impl<State, Step> Work for Stateful<State, Step>
where
    State: Send,
    Step: FnMut(&mut State) -> twinops::Result<()> + Send,
{
    fn run(&mut self) -> Result<()> {
        Ok((self.step)(&mut self.state)?)
    }

    fn collect(&mut self) -> Result<()> {
        let result = (self.result)(&self.state)?;
        let result = result.reshape(self.out.shape())?;
        Ok(self.out.view_mut().copy_from(&result)?)
    }
}

fn bind<State: Send + 'static>(
    state: State,
    step: impl FnMut(&mut State) -> twinops::Result<()> + Send + 'static,
    result: fn(&State) -> Result<Tensor>,
    out: Tensor,
) -> Call {
    Call(Box::new(Stateful { state, step, result, out }))
}

fn from_list(values: Vec<i64>) -> Result<Tensor> {
    let len = values.len();
    Ok(Tensor::from_vec(values, &[len])?)
}

fn bind_confusion(
    device: &Device,
    classes: usize,
    step: impl FnMut(&mut ConfusionAccumulator) -> twinops::Result<()> + Send + 'static,
    out: Tensor,
) -> Result<Call> {
    let matrix = ConfusionAccumulator::new(device, ConfusionOptions::new().classes(classes))?;
    Ok(bind(matrix, step, |matrix| Ok(matrix.counts()?), out))
}

/// Each run adds the next `batch` samples, and the first again after the last.
pub fn confusion_update(
    device: &Device,
    inputs: Vec<Tensor>,
    classes: usize,
    batch: Option<usize>,
    out: Tensor,
) -> Result<Call> {
    let (batch, mut start) = (batch.unwrap_or(inputs[0].len()), 0);
    let step = move |matrix: &mut ConfusionAccumulator| {
        let taken = start..start + batch;
        start = taken.end % inputs[0].len();
        let batches = (inputs[0].slice(0, taken.clone(), 1)?, inputs[1].slice(0, taken, 1)?);
        matrix.update(&batches.0, &batches.1)
    };
    bind_confusion(device, classes, step, out)
}

pub fn scores_update(
    device: &Device,
    inputs: Vec<Tensor>,
    classes: usize,
    class_axis: usize,
    out: Tensor,
) -> Result<Call> {
    let step = move |matrix: &mut ConfusionAccumulator| {
        matrix.update_scores(&inputs[0], &inputs[1], class_axis)
    };
    bind_confusion(device, classes, step, out)
}

pub fn histogram_update(
    device: &Device,
    inputs: Vec<Tensor>,
    options: HistogramOptions,
    out: Tensor,
) -> Result<Call> {
    let counts_then_outliers = |tally: &HistogramAccumulator| {
        let (mut counts, outliers) = (tally.histogram()?.counts.to_vec()?, tally.outliers()?);
        counts.extend([outliers.nan, outliers.underflow, outliers.overflow].map(u64::cast_signed));
        from_list(counts)
    };
    let tally = HistogramAccumulator::new(device, inputs[0].dtype(), options)?;
    Ok(bind(tally, move |tally| tally.update(&inputs[0]), counts_then_outliers, out))
}

pub fn hamming_search(inputs: Vec<Tensor>, k: usize, out: Tensor) -> Call {
    let keys = |last: &Option<Neighbors>| {
        let found = last.as_ref().context("nothing has run")?;
        let pairs = found.distances.to_vec::<i32>()?.into_iter().zip(found.ids.to_vec::<i64>()?);
        from_list(pairs.map(|(distance, id)| i64::from(distance) << 32 | id).collect())
    };
    bind(None, keeping(move || twinops::hamming_search(&inputs[0], &inputs[1], k)), keys, out)
}

pub fn pack_bits(inputs: Vec<Tensor>, out: Tensor) -> Call {
    let copy =
        |last: &Option<Tensor>| Ok(last.as_ref().context("nothing has run")?.to_contiguous()?);
    bind(None, keeping(move || twinops::pack_bits(&inputs[0])), copy, out)
}

/// A step that keeps the op's result. It drops the one before first, so that its memory is reused.
fn keeping<T>(
    op: impl Fn() -> twinops::Result<T>,
) -> impl FnMut(&mut Option<T>) -> twinops::Result<()> {
    move |last| {
        *last = None;
        *last = Some(op()?);
        Ok(())
    }
}
