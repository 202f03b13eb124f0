//! From a line to a case, refusing whatever could not be replayed as written.

use super::line::{DTypeName, Family, Hex, InputField, Line, OutOfRange, Params};
use crate::array::Array;
use crate::call::{Binning, Call, Classes, Input, Op, Output};
use crate::case::{Answer, Case, Refusal};
use crate::compare::Tolerance;
use crate::placement::Placement;
use std::collections::BTreeMap;
use std::mem::take;
use twinops::{BinaryOp, DType};

type Inputs = BTreeMap<String, InputField>;

impl std::str::FromStr for Case {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The file's line number comes with the error, so serde's "line 1" would mislead.
        let mut line: Line = serde_json::from_str(text)
            .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))?;
        let call = call(&mut line)?;
        let (expected, tolerance) = match (line.expected, line.error) {
            (Some(field), None) if line.message.is_none() => {
                if line.expected_edges.is_some() && !matches!(call.op, Op::Histogram(_)) {
                    return Err("only a histogram has `expected_edges`".into());
                }
                let edges = line.expected_edges.map(|e| array("edges", e.dtype, &e.shape, &e.data));
                let result = array("expected", field.dtype, &field.shape, &field.data)?;
                let tolerance = Tolerance {
                    ulps: field.ulps,
                    any_zero_sign: field.any_zero_sign,
                    exact_nans: field.exact_nans,
                    any_sum_order: field.any_sum_order,
                };
                (Ok(Answer { result, edges: edges.transpose()? }), tolerance)
            }
            (None, Some(kind)) if line.expected_edges.is_none() => {
                (Err(Refusal { kind, message: line.message }), Tolerance::default())
            }
            _ => return Err("a case must have either `expected` or `error`".into()),
        };
        Ok(Self { name: line.name, source: line.source, call, expected, tolerance })
    }
}

fn call(line: &mut Line) -> Result<Call, String> {
    let op = op(&line.op, &mut line.params, &mut line.inputs)?;
    if line.params != Params::default() {
        let extra = serde_json::to_string(&line.params).map_err(|error| error.to_string())?;
        return Err(format!("{} does not take the params {extra}", line.op));
    }
    let mut inputs = Vec::new();
    for &role in op.roles() {
        match line.inputs.remove(role) {
            Some(field) => inputs.push(input(role, field)?),
            None if role == "weights" => {}
            None => return Err(format!("{} needs the input `{role}`", line.op)),
        }
    }
    if let Some(role) = line.inputs.keys().next() {
        return Err(format!("{} does not take the input `{role}`", line.op));
    }
    let numbers = inputs.iter().filter(|input| input.number).count();
    if (line.in_place || numbers > 0) && !matches!(op, Op::Broadcast(_)) {
        return Err("only a broadcast works in place or takes a plain number".into());
    }
    let output = match (line.output.take(), line.in_place) {
        (None, false) => Output::New,
        (Some(output), false) => Output::Into(output.dtype.0, output.view),
        (None, true) if !inputs[0].number => Output::InPlace,
        _ => return Err("a case that is in place has `x` as its output, a tensor".into()),
    };
    Ok(Call { op, inputs, output, deferred: line.deferred })
}

/// Takes the parameters that the op has, and a histogram's range.
fn op(name: &str, params: &mut Params, inputs: &mut Inputs) -> Result<Op, String> {
    let needs = |what: &str| format!("{name} needs `{what}`");
    Ok(match name {
        "histogram" | "histogram_fixed_width" => {
            let bins = params.bins.take().ok_or_else(|| needs("bins"))?;
            let range = inputs.remove("range").map(range).transpose()?;
            let fixed_width = name != "histogram";
            if fixed_width && range.is_none() {
                return Err(needs("range"));
            }
            let f16_as_f32 = take(&mut params.f16_as_f32);
            Op::Histogram(Binning { bins, range, fixed_width, f16_as_f32 })
        }
        "confusion_matrix" => Op::Confusion(Classes {
            count: params.num_classes.take(),
            skip_out_of_range: params.out_of_range.take() == Some(OutOfRange::Ignore),
            ignore_label: params.ignore_label.take(),
        }),
        "gather_nd" => Op::Gather { batch_dims: params.batch_dims.take().unwrap_or(0) },
        "hamming" => Op::Hamming,
        "hamming_rows" => Op::HammingRows,
        "hamming_pairs" => Op::HammingPairs,
        _ => {
            let op = BinaryOp::from_libnd4j_name(name).ok_or(format!("{name:?} is not an op"))?;
            if params.family.take().is_some_and(|family| family != Family::of(op))
                || params.number.take().is_some_and(|number| number != op.number())
            {
                return Err(format!("the `family` and `number` are not those of {name}"));
            }
            Op::Broadcast(match op {
                BinaryOp::MatchCondition { .. } => BinaryOp::MatchCondition {
                    mode: params.mode.take().ok_or_else(|| needs("mode"))?,
                    eps: params.eps.take().unwrap_or(0.0),
                },
                _ => op,
            })
        }
    })
}

fn range(field: InputField) -> Result<[f64; 2], String> {
    let array = array("range", field.dtype, &field.shape, &field.data)?;
    match (array.dtype, &array.bits[..]) {
        (DType::F64, &[low, high]) => Ok([low, high].map(f64::from_bits)),
        _ => Err("`range` must be two f64s".into()),
    }
}

fn input(role: &str, field: InputField) -> Result<Input, String> {
    let array = array(role, field.dtype, &field.shape, &field.data)?;
    if field.number && !array.shape.is_empty() {
        return Err(format!("`{role}` is a plain number, so its shape must be []"));
    }
    if field.view != Placement::default() {
        let fitted = field.view.fit(&array.shape).map_err(|why| format!("`{role}`: {why}"))?;
        if fitted.seen(array.clone()) != array {
            return Err(format!("`{role}` must be constant along an axis whose step is 0"));
        }
    }
    Ok(Input { array, placement: field.view, number: field.number })
}

fn array(
    role: &str,
    DTypeName(dtype): DTypeName,
    shape: &[usize],
    Hex(bytes): &Hex,
) -> Result<Array, String> {
    if shape.iter().copied().try_fold(dtype.size(), usize::checked_mul) != Some(bytes.len()) {
        return Err(format!("`{role}` is {dtype} {shape:?}, but has {} bytes", bytes.len()));
    }
    if dtype == DType::Bool && bytes.iter().any(|&byte| byte > 1) {
        return Err(format!("`{role}` is bool, so its bytes must be 0 or 1"));
    }
    Ok(Array::from_bytes(bytes, dtype, shape))
}
