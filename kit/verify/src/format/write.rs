//! From a case to a line.

use super::line::{
    DTypeName, EdgesField, ExpectedField, Family, Hex, InputField, Line, OutOfRange, OutputField,
    Params,
};
use crate::array::Array;
use crate::call::{Binning, Input, Op, Output};
use crate::case::Case;
use crate::compare::Tolerance;
use std::fmt;
use twinops::{BinaryOp, DType};

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(&line(self)).map_err(|_| fmt::Error)?)
    }
}

fn line(Case { name, source, call, expected, tolerance }: &Case) -> Line {
    let (op, params) = name_and_params(call.op);
    let range = match call.op {
        Op::Histogram(Binning { range: Some(ends), .. }) => {
            let bits = ends.map(f64::to_bits).to_vec();
            Some(Array { dtype: DType::F64, shape: vec![2], bits }.into())
        }
        _ => None,
    };
    let inputs = call.op.roles().iter().chain(&["range"]).zip(call.inputs.iter().chain(&range));
    let input = |Input { array, placement, number }: &Input| {
        let (dtype, shape, data) = fields(array);
        InputField { dtype, shape, data, view: placement.clone(), number: *number }
    };
    let output = match call.output.clone() {
        Output::Into(dtype, view) => Some(OutputField { dtype: DTypeName(dtype), view }),
        _ => None,
    };
    let (answer, refusal) = (expected.as_ref().ok(), expected.as_ref().err());
    let Tolerance { ulps, any_zero_sign, exact_nans, any_sum_order } = *tolerance;
    Line {
        name: name.clone(),
        source: source.clone(),
        op: op.into(),
        params,
        inputs: inputs.map(|(&role, value)| (role.into(), input(value))).collect(),
        output,
        in_place: call.output == Output::InPlace,
        deferred: call.deferred,
        expected: answer.map(|answer| {
            let (dtype, shape, data) = fields(&answer.result);
            ExpectedField { dtype, shape, data, ulps, any_zero_sign, exact_nans, any_sum_order }
        }),
        expected_edges: answer.and_then(|answer| {
            let (dtype, shape, data) = fields(answer.edges.as_ref()?);
            Some(EdgesField { dtype, shape, data })
        }),
        error: refusal.map(|refusal| refusal.kind.clone()),
        message: refusal.and_then(|refusal| refusal.message.clone()),
    }
}

fn fields(array: &Array) -> (DTypeName, Vec<usize>, Hex) {
    (DTypeName(array.dtype), array.shape.clone(), Hex(array.to_bytes()))
}

impl Op {
    pub fn name(self) -> &'static str {
        name_and_params(self).0
    }
}

fn name_and_params(op: Op) -> (&'static str, Params) {
    let none = Params::default();
    match op {
        Op::Histogram(Binning { bins, fixed_width, f16_as_f32, .. }) => (
            if fixed_width { "histogram_fixed_width" } else { "histogram" },
            Params { bins: Some(bins), f16_as_f32, ..none },
        ),
        Op::Confusion(classes) => {
            let rule =
                if classes.skip_out_of_range { OutOfRange::Ignore } else { OutOfRange::Error };
            let (num_classes, ignore_label) = (classes.count, classes.ignore_label);
            (
                "confusion_matrix",
                Params { num_classes, out_of_range: Some(rule), ignore_label, ..none },
            )
        }
        Op::Gather { batch_dims } => ("gather_nd", Params { batch_dims: Some(batch_dims), ..none }),
        Op::Hamming => ("hamming", none),
        Op::HammingRows => ("hamming_rows", none),
        Op::HammingPairs => ("hamming_pairs", none),
        Op::Broadcast(op) => {
            let (mode, eps) = match op {
                BinaryOp::MatchCondition { mode, eps } => (Some(mode), Some(eps)),
                _ => (None, None),
            };
            let (family, number) = (Some(Family::of(op)), Some(op.number()));
            (op.libnd4j_name(), Params { family, number, mode, eps, ..none })
        }
    }
}
