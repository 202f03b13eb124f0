//! Making a call on a device.

use crate::arguments::{Form, Input, Output};
use crate::call::Call;
use crate::case::{Outcome, Refusal};
use crate::compare::{Aspect, Difference};
use crate::placement::{Fitted, Placement, poison};
use crate::{Array, Tensors};
use std::panic::{AssertUnwindSafe, catch_unwind};
use twinops::{Device, Result, Tensor, ViewMut};

/// Poisoned elements after an output's last. Inputs have none, so that a memory checker sees a
/// read past their end.
const GUARD: usize = 32;

/// The call's outcome, unless it did what no call may do.
pub(crate) fn run(call: &Call, device: &Device) -> Result<Outcome, Difference> {
    let target = Target::of(call).map_err(|reason| Aspect::Output.because(reason))?;
    let attempt = catch_unwind(AssertUnwindSafe(|| execute(call, target.as_ref(), device)));
    let outcome = attempt.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        Aspect::Panic.because(format!("the call panicked: {text}"))
    })?;
    match (outcome, target) {
        (Ok(results), None) => Ok(Ok(results)),
        (Ok(mut results), Some(target)) => {
            results[0] = target.extract(&results[0])?;
            Ok(Ok(results))
        }
        (Err(error), _) => {
            Ok(Err(Refusal { kind: error.kind().into(), message: Some(error.to_string()) }))
        }
    }
}

/// An output that the op is given, and its buffer's contents before the call.
struct Target {
    fitted: Fitted,
    buffer: Array,
}

impl Target {
    fn of(call: &Call) -> Result<Option<Self>, String> {
        let fit_output = |placement: &Placement| {
            placement.fit(&call.output_shape().expect("a call is validated when it is made"))
        };
        let (dtype, fitted, overwritten) = match (&call.arguments.output, call.tensors().next()) {
            (Output::Into(dtype, placement), _) => (*dtype, fit_output(placement)?, None),
            (Output::InPlace, Some((_, Input { array, placement, .. }))) => {
                (array.dtype, placement.fit(&array.shape)?, Some(array))
            }
            _ => return Ok(None),
        };
        let mut buffer = poison(dtype, fitted.buffer_len() + GUARD, call.tensors().count());
        if let Some(array) = overwritten {
            fitted.scatter(array, &mut buffer);
        }
        Ok(Some(Self { fitted, buffer }))
    }

    /// The result within the buffer as the call left it.
    fn extract(mut self, after: &Array) -> Result<Array, Difference> {
        let result = self.fitted.gather(after);
        self.fitted.scatter(&result, &mut self.buffer);
        match after.bits.iter().zip(&self.buffer.bits).position(|(found, kept)| found != kept) {
            None => Ok(result),
            Some(position) => Err(Aspect::Surroundings.because(format!(
                "element {position} of the output's buffer is outside the view, but was written"
            ))),
        }
    }
}

/// An input's buffer on its device.
struct Uploaded<'a> {
    input: &'a Input,
    /// `None` if the buffer is the input itself.
    fitted: Option<Fitted>,
    buffer: Tensor,
}

impl<'a> Uploaded<'a> {
    fn new(input: &'a Input, salt: usize, device: &Device) -> Result<Self> {
        let Input { array, placement, form } = input;
        let device = if *form == Form::OnCpu { &Device::cpu() } else { device };
        if *placement == Placement::default() {
            return Ok(Self { input, fitted: None, buffer: array.upload(device)? });
        }
        let fitted = placement.fit(&array.shape).expect("an input's view is checked when made");
        let mut buffer = poison(array.dtype, fitted.buffer_len(), salt);
        fitted.scatter(array, &mut buffer);
        Ok(Self { input, fitted: Some(fitted), buffer: buffer.upload(device)? })
    }

    fn unstretched(&mut self) -> Result<(ViewMut<'_>, &[usize])> {
        let view = match &self.fitted {
            Some(fitted) => fitted.view(&mut self.buffer)?,
            None => self.buffer.view_mut(),
        };
        Ok((view, &self.input.array.shape))
    }
}

/// With a target, the first result is its whole buffer.
fn execute(call: &Call, target: Option<&Target>, device: &Device) -> Result<Vec<Array>> {
    let uploads =
        call.tensors().zip(0..).map(|((_, input), salt)| Uploaded::new(input, salt, device));
    let mut uploads = uploads.collect::<Result<Vec<_>>>()?;
    let stored = uploads.iter_mut().map(Uploaded::unstretched).collect::<Result<Vec<_>>>()?;
    let views = call.tensors().zip(&stored).map(|((name, _), (view, shape))| {
        Ok((name, if view.shape() == *shape { view.view() } else { view.broadcast_to(shape)? }))
    });
    let tensors =
        Tensors { device, arguments: &call.arguments, views: views.collect::<Result<_>>()? };

    let invoke = || match target {
        None => call.op.run(&call.params, &tensors),
        Some(target) => {
            let mut buffer = target.buffer.upload(device)?;
            let others =
                call.op.run_into(&call.params, &tensors, target.fitted.view(&mut buffer)?)?;
            Ok([buffer].into_iter().chain(others).collect())
        }
    };
    let results = if call.deferred { twinops::defer_checks(invoke) } else { invoke() }?;
    let (count, names) = (results.len(), call.op.results());
    assert!(count == names.len(), "the op gave {count} results, but its `RESULTS` are {names:?}");
    results.iter().map(Array::download).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinops::DType;

    #[test]
    fn only_a_write_outside_the_view_is_a_fault() {
        let placement = Placement { offset: 1, steps: vec![-2], ..Placement::default() };
        let buffer = poison(DType::I16, 6, 0);
        for position in 0..6 {
            let target = Target { fitted: placement.fit(&[2]).unwrap(), buffer: buffer.clone() };
            let mut after = buffer.clone();
            after.bits[position] ^= 1;
            let in_view = [1, 3].contains(&position).then(|| vec![after.bits[3], after.bits[1]]);
            assert_eq!(target.extract(&after).ok().map(|result| result.bits), in_view);
        }
    }
}
