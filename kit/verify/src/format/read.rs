//! From a line to a case, refusing whatever could not be replayed as written.

use super::line::{DTypeName, ExpectedField, Hex, InputField, Line, expected_field};
use crate::arguments::{Form, Input, Output};
use crate::call::Call;
use crate::case::{Expected, Refusal};
use crate::erased::NO_PARAMS;
use crate::placement::Placement;
use crate::registry::{self, Entry};
use crate::{Arguments, Array, Case, Tolerance};
use serde_json::Value;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;
use twinops::DType;

impl std::str::FromStr for Case {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        case(text, registry::own_ops())
    }
}

pub(super) fn case(text: &str, ops: &[Entry]) -> Result<Case, String> {
    // The file's line number comes with the error, so serde's "line 1" would mislead.
    let mut line: Line = serde_json::from_str(text)
        .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))?;
    let entry = ops.iter().find(|entry| entry.op.name() == line.op);
    let entry = entry.ok_or_else(|| format!("{:?} is not an op", line.op))?;
    let call = call(&mut line, entry)?;
    let results = results(line.results, &call, entry)?;
    let expected = match (results.first(), line.error) {
        (Some(Expected { index: 0, .. }), None) if line.message.is_none() => Ok(results),
        (None, Some(kind)) => Err(Refusal { kind, message: line.message }),
        _ => return Err("a case must have either `expected` or `error`".into()),
    };
    Ok(Case { name: line.name, source: line.source, call, expected })
}

fn call(line: &mut Line, entry: &Entry) -> Result<Call, String> {
    let mut inputs = BTreeMap::new();
    for (name, field) in take(&mut line.inputs) {
        inputs.insert(name.clone(), input(&name, field)?);
    }
    let output = match (line.output.take(), line.in_place) {
        (None, false) => Output::New,
        (Some(output), false) => Output::Into(output.dtype.0, output.view),
        (None, true) => Output::InPlace,
        (Some(_), true) => return Err("a case that is in place has no `output`".into()),
    };
    let call = Call {
        op: entry.op.clone(),
        params: line.params.as_ref().map_or(NO_PARAMS, |params| params.get()).into(),
        arguments: Arguments { inputs, output },
        deferred: line.deferred,
    };
    call.validate().map(|()| call)
}

fn input(name: &str, field: InputField) -> Result<Input, String> {
    let array = array(name, field.dtype, &field.shape, &field.data)?;
    let form = match (field.number, field.on_cpu) {
        (true, _) if !array.shape.is_empty() => {
            return Err(format!("`{name}` is a plain number, so its shape must be []"));
        }
        (true, _) => Form::Number,
        (false, true) => Form::OnCpu,
        (false, false) => Form::Resident,
    };
    if field.view != Placement::default() {
        let fitted = field.view.fit(&array.shape).map_err(|why| format!("`{name}`: {why}"))?;
        if fitted.seen(array.clone()) != array {
            return Err(format!("`{name}` must be constant along an axis whose step is 0"));
        }
    }
    Ok(Input { array: Arc::new(array), placement: field.view, form })
}

fn results(
    mut fields: BTreeMap<String, Value>,
    call: &Call,
    entry: &Entry,
) -> Result<Vec<Expected>, String> {
    let mut results = Vec::new();
    for index in 0..call.op.results().len() {
        let name = expected_field(call.op.results(), index);
        let Some(field) = fields.remove(&name).filter(|field| !field.is_null()) else { continue };
        let field: ExpectedField =
            serde_json::from_value(field).map_err(|why| format!("`{name}`: {why}"))?;
        let array = array(&name, field.dtype, &field.shape, &field.data)?;
        let sums = || call.op.tolerance(&call.params, &call.arguments, &array).sums;
        let tolerance = Tolerance {
            ulps: field.ulps,
            any_zero_sign: field.any_zero_sign,
            exact_nans: field.exact_nans || entry.always_exact_nans,
            sums: field.any_sum_order.then(sums).flatten(),
            sums_are_for_files: false,
        };
        results.push(Expected { index, array, tolerance });
    }
    match fields.keys().next() {
        Some(name) => Err(format!("unknown field `{name}` in a case of {}", call.op.name())),
        None => Ok(results),
    }
}

fn array(
    name: &str,
    DTypeName(dtype): DTypeName,
    shape: &[usize],
    Hex(bytes): &Hex,
) -> Result<Array, String> {
    if shape.iter().copied().try_fold(dtype.size(), usize::checked_mul) != Some(bytes.len()) {
        return Err(format!("`{name}` is {dtype} {shape:?}, but has {} bytes", bytes.len()));
    }
    if dtype == DType::Bool && bytes.iter().any(|&byte| byte > 1) {
        return Err(format!("`{name}` is bool, so its bytes must be 0 or 1"));
    }
    Ok(Array::from_bytes(bytes, dtype, shape))
}
