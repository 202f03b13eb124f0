//! Where NumPy's functions differ from the ops of the same meaning.

use twinops::BinaryOp::{self, *};
use twinops::{DType, Result};

pub fn op_named(name: &str) -> Result<BinaryOp> {
    Ok(match name {
        "remainder" => FloorMod,
        "arctan2" => Atan2,
        "logical_and" => And,
        "logical_or" => Or,
        "logical_xor" => Xor,
        "left_shift" => ShiftLeft,
        "right_shift" => ShiftRight,
        _ => name.parse()?,
    })
}

/// The op and the type that give NumPy's answer. Only ints and bools need more than `op` in `common`.
pub fn step(op: BinaryOp, tensors: [Option<DType>; 2], common: DType) -> (BinaryOp, DType) {
    match (op, common) {
        _ if common.is_float() => (op, common),
        (Divide, _) => (op, DType::F64),
        // The narrowest float that holds each operand, which may be narrower than holds `common`.
        (Atan2, _) => match tensors.map(|dtype| dtype.unwrap_or(common).size()) {
            [1, 1] => (op, DType::F16),
            [..=2, ..=2] => (op, DType::F32),
            _ => (op, DType::F64),
        },
        (Add | BitwiseOr, DType::Bool) => (Or, common),
        (Multiply | BitwiseAnd, DType::Bool) => (And, common),
        (BitwiseXor, DType::Bool) => (Xor, common),
        (FloorDivide | FloorMod | Fmod | Power | ShiftLeft | ShiftRight, DType::Bool) => {
            (op, DType::I8)
        }
        _ => (op, common),
    }
}
