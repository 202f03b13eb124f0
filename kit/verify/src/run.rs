//! Making a call on a device.

use crate::array::{Array, float_value, int_value};
use crate::call::{Binning, Call, Classes, Input, Op, Output};
use crate::case::{Answer, Outcome, Refusal};
use crate::compare::{Aspect, Difference};
use crate::placement::{Fitted, Placement, poison};
use std::panic::{AssertUnwindSafe, catch_unwind};
use twinops::{
    ConfusionOptions, DType, Device, HistogramOptions, Operand, Result, Tensor, View, ViewMut,
};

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
        (Ok(answer), None) => Ok(Ok(answer)),
        (Ok(Answer { result, edges }), Some(target)) => {
            Ok(Ok(Answer { result: target.extract(result)?, edges }))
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
        let Input { array: x, placement: x_placement, .. } = &call.inputs[0];
        let (dtype, fitted) = match &call.output {
            Output::New => return Ok(None),
            Output::Into(dtype, placement) => (*dtype, placement.fit(&call.result_shape())?),
            Output::InPlace => (x.dtype, x_placement.fit(&x.shape)?),
        };
        let mut buffer = poison(dtype, fitted.buffer_len() + GUARD, call.inputs.len());
        if call.output == Output::InPlace {
            fitted.scatter(x, &mut buffer);
        }
        Ok(Some(Self { fitted, buffer }))
    }

    /// The result within the buffer as the call left it.
    fn extract(mut self, after: Array) -> Result<Array, Difference> {
        let result = self.fitted.gather(&after);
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
        let Input { array, placement, .. } = input;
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

/// With a target, the result is its whole buffer.
fn execute(call: &Call, target: Option<&Target>, device: &Device) -> Result<Answer> {
    let uploads = call.inputs.iter().enumerate().map(|(i, input)| Uploaded::new(input, i, device));
    let mut uploads = uploads.collect::<Result<Vec<_>>>()?;
    let views = uploads.iter_mut().map(Uploaded::unstretched).collect::<Result<Vec<_>>>()?;
    let inputs = views.iter().map(|(view, shape)| {
        if view.shape() == *shape { Ok(view.view()) } else { view.broadcast_to(shape) }
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;

    let invoke = || match target {
        None => invoke_new(call, &inputs),
        Some(target) => {
            let mut buffer = target.buffer.upload(device)?;
            let edges = invoke_into(call, &inputs, target.fitted.view(&mut buffer)?)?;
            Ok((buffer, edges))
        }
    };
    let (result, edges) = if call.deferred { twinops::defer_checks(invoke) } else { invoke() }?;
    let edges = edges.as_ref().map(Array::download).transpose()?;
    Ok(Answer { result: Array::download(&result)?, edges })
}

/// The result, and a histogram's edges.
fn invoke_new(call: &Call, inputs: &[View]) -> Result<(Tensor, Option<Tensor>)> {
    let (x, y) = (&inputs[0], || &inputs[1]);
    let result = match call.op {
        Op::Histogram(binning) => {
            let histogram = twinops::histogram(x, histogram_options(binning))?;
            return Ok((histogram.counts, Some(histogram.edges)));
        }
        Op::Confusion(classes) => {
            twinops::confusion_matrix(x, y(), confusion_options(classes, inputs))
        }
        Op::Gather { batch_dims } => twinops::gather_nd(x, y(), batch_dims),
        Op::Hamming => twinops::hamming(x, y()),
        Op::HammingRows => twinops::hamming_rows(x, y()),
        Op::HammingPairs => twinops::hamming_pairs(x, y()),
        Op::Broadcast(op) => {
            twinops::broadcast(op, operand(&call.inputs[0], x), operand(&call.inputs[1], y()))
        }
    };
    Ok((result?, None))
}

/// A histogram's edges.
fn invoke_into(call: &Call, inputs: &[View], out: ViewMut) -> Result<Option<Tensor>> {
    let (x, y) = (&inputs[0], || &inputs[1]);
    match call.op {
        Op::Histogram(binning) => {
            return twinops::histogram_into(x, histogram_options(binning), out).map(Some);
        }
        Op::Confusion(classes) => {
            twinops::confusion_matrix_into(x, y(), confusion_options(classes, inputs), out)
        }
        Op::Gather { batch_dims } => twinops::gather_nd_into(x, y(), batch_dims, out),
        Op::Hamming => twinops::hamming_into(x, y(), out),
        Op::HammingRows => twinops::hamming_rows_into(x, y(), out),
        Op::HammingPairs => twinops::hamming_pairs_into(x, y(), out),
        Op::Broadcast(op) => {
            let (x, y) = (operand(&call.inputs[0], x), operand(&call.inputs[1], y()));
            match call.output {
                Output::InPlace => twinops::broadcast_in_place(op, out, y),
                _ => twinops::broadcast_into(op, x, y, out),
            }
        }
    }?;
    Ok(None)
}

fn histogram_options(binning: Binning) -> HistogramOptions {
    let options = HistogramOptions::new(binning.bins).f16_as_f32(binning.f16_as_f32);
    match binning.range {
        Some([low, high]) if binning.fixed_width => options.fixed_width(low, high),
        Some([low, high]) => options.range(low, high),
        None => options,
    }
}

fn confusion_options<'a>(classes: Classes, inputs: &'a [View]) -> ConfusionOptions<'a> {
    let options = ConfusionOptions::new().skip_out_of_range(classes.skip_out_of_range);
    let options = classes.count.map_or(options, |count| options.classes(count));
    let options = classes.ignore_label.map_or(options, |label| options.ignore_label(label));
    inputs.get(2).map_or(options, |weights| options.weights(weights))
}

fn operand<'a>(Input { array, number, .. }: &Input, tensor: &'a Tensor) -> Operand<'a> {
    match array.dtype {
        _ if !number => tensor.into(),
        DType::Bool => (array.bits[0] != 0).into(),
        dtype if dtype.is_float() => float_value(dtype, array.bits[0]).into(),
        dtype => int_value(dtype, array.bits[0]).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_outside_the_view_is_a_fault() {
        let placement = Placement { offset: 1, steps: vec![-2], ..Placement::default() };
        let buffer = poison(DType::I16, 6, 0);
        for position in 0..6 {
            let target = Target { fitted: placement.fit(&[2]).unwrap(), buffer: buffer.clone() };
            let mut after = buffer.clone();
            after.bits[position] ^= 1;
            let in_view = [1, 3].contains(&position).then(|| vec![after.bits[3], after.bits[1]]);
            assert_eq!(target.extract(after).ok().map(|result| result.bits), in_view);
        }
    }
}
