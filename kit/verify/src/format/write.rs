//! From a case to a line.

use super::line::{DTypeName, ExpectedField, Hex, InputField, Line, OutputField, expected_field};
use crate::arguments::{Form, Input, Output};
use crate::case::Expected;
use crate::{Array, Case};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fmt;

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = line(self).and_then(|line| serde_json::to_string(&line));
        f.write_str(&text.map_err(|_| fmt::Error)?)
    }
}

fn line(Case { name, source, call, expected }: &Case) -> serde_json::Result<Line> {
    let inputs = call.arguments.inputs.iter().map(|(name, input)| (name.clone(), field(input)));
    let output = match call.arguments.output.clone() {
        Output::Into(dtype, view) => Some(OutputField { dtype: DTypeName(dtype), view }),
        _ => None,
    };
    let mut results = BTreeMap::new();
    for expected in expected.iter().flatten() {
        let name = expected_field(call.op.results(), expected.index);
        results.insert(name, serde_json::to_value(result_field(expected))?);
    }
    let refusal = expected.as_ref().err();
    Ok(Line {
        name: name.clone(),
        source: source.clone(),
        op: call.op.name().into(),
        params: Some(RawValue::from_string(call.params.clone())?),
        inputs: inputs.collect(),
        output,
        in_place: call.arguments.output == Output::InPlace,
        deferred: call.deferred,
        results,
        error: refusal.map(|refusal| refusal.kind.clone()),
        message: refusal.and_then(|refusal| refusal.message.clone()),
    })
}

fn field(Input { array, placement, form }: &Input) -> InputField {
    let (dtype, shape, data) = fields(array);
    let (number, on_cpu) = (*form == Form::Number, *form == Form::OnCpu);
    InputField { dtype, shape, data, view: placement.clone(), number, on_cpu }
}

fn result_field(Expected { array, tolerance, .. }: &Expected) -> ExpectedField {
    let (dtype, shape, data) = fields(array);
    ExpectedField {
        dtype,
        shape,
        data,
        ulps: tolerance.ulps,
        any_zero_sign: tolerance.any_zero_sign,
        exact_nans: tolerance.exact_nans,
        any_sum_order: tolerance.sums.is_some(),
    }
}

fn fields(array: &Array) -> (DTypeName, Vec<usize>, Hex) {
    (DTypeName(array.dtype), array.shape.clone(), Hex(array.to_bytes()))
}
