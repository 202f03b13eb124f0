//! The binary ops, each under its libnd4j name.

use super::common::shapes::broadcast_shapes;
use crate::arguments::{Form, Output};
use crate::array::{float_value, int_value, width};
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{BinaryOp, DType, Device, OpFamily, Operand, Result, Tensor, ViewMut};

inventory::submit!(Entries(|| {
    // These two have far more to them than the rest: a check of the data, and sixteen modes.
    let share =
        |op| if matches!(op, BinaryOp::Power | BinaryOp::MatchCondition { .. }) { 28 } else { 7 };
    BinaryOp::all().map(|op| Entry::new(Broadcast(op), share(op))).collect()
}));

const OPERANDS: [&str; 2] = ["x", "y"];

struct Broadcast(BinaryOp);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    family: Option<Family>,
    number: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    eps: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Arith,
    Bool,
    Int,
}

impl Broadcast {
    fn family(&self) -> Family {
        match self.0.family() {
            OpFamily::Bool => Family::Bool,
            OpFamily::Int => Family::Int,
            _ => Family::Arith,
        }
    }

    fn has_modes(&self) -> bool {
        matches!(self.0, BinaryOp::MatchCondition { .. })
    }

    fn with(&self, params: &Params) -> BinaryOp {
        let with_mode = |mode| BinaryOp::MatchCondition { mode, eps: params.eps.unwrap_or(0.0) };
        params.mode.map_or(self.0, with_mode)
    }
}

impl Op for Broadcast {
    type Params = Params;

    fn name(&self) -> &str {
        self.0.libnd4j_name()
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let params = Params {
            family: Some(self.family()),
            number: Some(self.0.number()),
            mode: self.has_modes().then(|| draw.rng.u32(..=16)),
            eps: self
                .has_modes()
                .then(|| draw.pick(&[0.0, 1e-3, 0.5, 1.0, 2.5, 300.0, 1e30, -1.0])),
        };
        let arguments = arguments(draw, self.with(&params));
        (params, arguments)
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let [x, y] = operands(tensors);
        Ok(vec![twinops::broadcast(self.with(params), x, y)?])
    }

    fn tolerance(&self, _: &Params, arguments: &Arguments, expected: &Array) -> Tolerance {
        let is_unconverted = !arguments.is_number("y") && arguments["y"].dtype == expected.dtype;
        match self.0 {
            BinaryOp::Copy if is_unconverted => Tolerance::default().exact_nans(),
            _ => Tolerance::default(),
        }
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        if params.family.is_some_and(|family| family != self.family())
            || params.number.is_some_and(|number| number != self.0.number())
        {
            return Err("has another `family` or `number`".into());
        }
        match (self.has_modes(), params.mode, params.eps) {
            (true, None, _) => Err("needs `mode`".into()),
            (true, ..) | (false, None, None) => arguments.check_names(&OPERANDS, &[]),
            _ => Err("takes no `mode` or `eps`".into()),
        }
    }

    fn output_shape(&self, _: &Params, arguments: &Arguments) -> Option<Vec<usize>> {
        Some(broadcast_shapes(arguments["x"].shape(), arguments["y"].shape()))
    }

    fn run_into(
        &self,
        params: &Params,
        tensors: &Tensors,
        out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        let [x, y] = operands(tensors);
        match tensors.arguments().output {
            Output::InPlace => twinops::broadcast_in_place(self.with(params), out, y),
            _ => twinops::broadcast_into(self.with(params), x, y, out),
        }?;
        Ok(Vec::new())
    }
}

fn operands<'a>(tensors: &'a Tensors) -> [Operand<'a>; 2] {
    OPERANDS.map(|name| {
        tensors.get(name).map_or_else(|| number(&tensors.arguments()[name]), Into::into)
    })
}

fn number(Array { dtype, bits, .. }: &Array) -> Operand<'static> {
    match *dtype {
        DType::Bool => (bits[0] != 0).into(),
        dtype if dtype.is_float() => float_value(dtype, bits[0]).into(),
        dtype => int_value(dtype, bits[0]).into(),
    }
}

fn arguments(draw: &mut Draw, op: BinaryOp) -> Arguments {
    let (mut arguments, result_dtype) = loop {
        let arguments = single_elements(draw, op);
        match result_dtype(op, &arguments) {
            Ok(dtype) => break (arguments, dtype),
            _ if draw.one_in(50) => break (arguments, DType::I32),
            _ => {}
        }
    };
    let shape = draw.any_shape();
    let in_place =
        !arguments.is_number("x") && arguments["x"].dtype == result_dtype && draw.one_in(4);
    let whole = if in_place { "x" } else { draw.pick(&["x", "y", "neither"]) };
    for name in OPERANDS {
        if !arguments.is_number(name) {
            let shape = if name == whole { shape.clone() } else { draw.stretching_to(&shape) };
            let shape = draw.rarely_wrong(&shape);
            let array = operand(draw, op, name == "y", arguments[name].dtype, &shape);
            arguments = arguments.input(name, array);
        }
    }
    if in_place {
        Arguments { output: Output::InPlace, ..arguments }
    } else {
        arguments.output(result_dtype)
    }
}

/// Operands with their final dtypes and numbers, so that the twin can say if the op takes them and
/// what it gives.
fn single_elements(draw: &mut Draw, op: BinaryOp) -> Arguments {
    let (dtypes, number) = (dtypes(draw, op), OPERANDS.get(draw.below(10)));
    let add = |arguments: Arguments, (name, dtype)| match Some(&name) == number {
        true => arguments.input_as(Form::Number, name, operand(draw, op, name == "y", dtype, &[])),
        false => arguments.input(name, Array::new(dtype, &[], &[0.0])),
    };
    OPERANDS.into_iter().zip(dtypes).fold(Arguments::new(), add)
}

fn dtypes(draw: &mut Draw, op: BinaryOp) -> [DType; 2] {
    // No dtype holds both of these, and yet they compare exactly.
    if op.family() == OpFamily::Bool && draw.one_in(5) {
        let signed = if draw.rng.bool() { DType::I64 } else { draw.dtype(DType::is_signed_int) };
        return draw.pick(&[[signed, DType::U64], [DType::U64, signed]]);
    }
    let first = draw.dtype(|_| true);
    [first, if draw.one_in(3) { draw.dtype(|_| true) } else { first }]
}

fn result_dtype(op: BinaryOp, arguments: &Arguments) -> Result<DType> {
    let [x, y] = OPERANDS.map(|name| arguments[name].upload(&Device::cpu()));
    let operand = |name, tensor| match arguments.is_number(name) {
        true => number(&arguments[name]),
        false => Operand::from(tensor),
    };
    let (x, y) = (&x?, &y?);
    Ok(twinops::broadcast(op, operand("x", x), operand("y", y))?.dtype())
}

/// Mostly values for which the op does something, where any would give an error, 0 or NaN.
fn operand(draw: &mut Draw, op: BinaryOp, is_y: bool, dtype: DType, shape: &[usize]) -> Array {
    use BinaryOp::{LowerGamma, Power, PowerDerivative, ShiftLeft, ShiftRight, UpperGamma};
    match op {
        _ if draw.one_in(4) => draw.any_array(dtype, shape),
        Power | ShiftLeft | ShiftRight if is_y && dtype.is_int() => {
            let mut counts =
                draw.array_of_bits(dtype, shape, &mut |d| d.rng.u32(..width(dtype) + 2).into());
            if draw.one_in(3) {
                draw.plant(&mut counts, &mut |draw, _| draw.rng.i64(-9..0) as u64);
            }
            counts
        }
        Power | PowerDerivative | LowerGamma | UpperGamma if dtype.is_float() => {
            let scale = draw.pick(&[1.0, 4.0, 40.0, 1000.0]);
            draw.array(dtype, shape, |draw| draw.fraction() * scale)
        }
        // These differ by less than an `f64` can tell.
        _ if op.family() == OpFamily::Bool && matches!(dtype, DType::I64 | DType::U64) => {
            let centre: u64 = draw.pick(&[1 << 63, 1 << 63, 1 << 63, 0]);
            draw.array_of_bits(dtype, shape, &mut |draw| {
                centre.wrapping_add_signed(draw.rng.i64(-4..4))
            })
        }
        _ => draw.any_array(dtype, shape),
    }
}
