//! Random broadcasts.

use super::Draw;
use crate::array::{Array, bits_near, width};
use crate::call::{Call, Input, Op, Output};
use crate::run::run;
use twinops::{BinaryOp, DType, Device};

pub(super) fn call(draw: &mut Draw) -> (Call, DType) {
    let op = op(draw);
    let (mut call, result_dtype) = loop {
        let call = single_elements(draw, op);
        match run(&call, &Device::cpu()) {
            Ok(Ok(answer)) => break (call, answer.result.dtype),
            _ if draw.one_in(50) => break (call, DType::I32),
            _ => {}
        }
    };
    let shape = draw.any_shape();
    let x = &call.inputs[0];
    let in_place = !x.number && x.array.dtype == result_dtype && draw.one_in(4);
    let whole = if in_place { 0 } else { draw.rng.usize(..3) };
    for (index, input) in call.inputs.iter_mut().enumerate().filter(|(_, input)| !input.number) {
        let shape = if index == whole { shape.clone() } else { draw.stretching_to(&shape) };
        let shape = draw.rarely_wrong(&shape);
        input.array = operand(draw, op, index == 1, input.array.dtype, &shape);
    }
    if in_place {
        call.output = Output::InPlace;
    }
    (call, result_dtype)
}

fn op(draw: &mut Draw) -> BinaryOp {
    let ops: Vec<_> = BinaryOp::all().collect();
    // These two have far more to them than the rest: a check of the data, and sixteen modes.
    let favoured = [BinaryOp::Power, BinaryOp::MatchCondition { mode: 0, eps: 0.0 }];
    match if draw.one_in(8) { draw.pick(&favoured) } else { draw.pick(&ops) } {
        BinaryOp::MatchCondition { .. } => {
            let eps = draw.pick(&[0.0, 1e-3, 0.5, 1.0, 2.5, 300.0, 1e30, -1.0]);
            BinaryOp::MatchCondition { mode: draw.rng.u32(..=16), eps }
        }
        op => op,
    }
}

/// A call with its final dtypes and numbers, so that the twin can say if the op takes them and
/// what it gives.
fn single_elements(draw: &mut Draw, op: BinaryOp) -> Call {
    let (first, number) = (draw.dtype(|_| true), draw.rng.usize(..10));
    let second = if draw.one_in(3) { draw.dtype(|_| true) } else { first };
    let inputs = [first, second].into_iter().enumerate().map(|(index, dtype)| {
        if index == number {
            Input { number: true, ..operand(draw, op, index == 1, dtype, &[]).into() }
        } else {
            Array { dtype, shape: Vec::new(), bits: vec![0] }.into()
        }
    });
    Call::new(Op::Broadcast(op), inputs)
}

/// Mostly values for which the op does something, where any would give an error, 0 or NaN.
fn operand(draw: &mut Draw, op: BinaryOp, is_y: bool, dtype: DType, shape: &[usize]) -> Array {
    use BinaryOp::{LowerGamma, Power, PowerDerivative, ShiftLeft, ShiftRight, UpperGamma};
    match op {
        _ if draw.one_in(4) => draw.any_array(dtype, shape),
        Power | ShiftLeft | ShiftRight if is_y && dtype.is_int() => {
            let mut counts = draw.array(dtype, shape, |d| d.rng.u32(..width(dtype) + 2).into());
            if draw.one_in(3) {
                draw.plant(&mut counts, |draw, _| draw.rng.i64(-9..0) as u64);
            }
            counts
        }
        Power | PowerDerivative | LowerGamma | UpperGamma if dtype.is_float() => {
            let scale = draw.pick(&[1.0, 4.0, 40.0, 1000.0]);
            draw.array(dtype, shape, |draw| bits_near(dtype, draw.rng.f64() * scale))
        }
        _ => draw.any_array(dtype, shape),
    }
}
