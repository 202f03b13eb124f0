//! Calls that keep their result to themselves, until it is collected.

use crate::{Call, Work};
use anyhow::{Context, Result};
use twinops::{Neighbors, Tensor};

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

pub fn hamming_search(inputs: Vec<Tensor>, k: usize, out: Tensor) -> Call {
    let keys = |last: &Option<Neighbors>| {
        let found = last.as_ref().context("nothing has run")?;
        let pairs = found.distances.to_vec::<i32>()?.into_iter().zip(found.ids.to_vec::<i64>()?);
        from_list(pairs.map(|(distance, id)| i64::from(distance) << 32 | id).collect())
    };
    bind(None, keeping(move || twinops::hamming_search(&inputs[0], &inputs[1], k)), keys, out)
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
