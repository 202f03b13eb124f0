//! One row for each binary op: its names, the dtypes it takes and the scalar function behind it.

use super::op::{BinaryOp, OpFamily};
use super::recipe::{AND, CONDITIONS, NAND, OR, Recipe, XOR, plain, swapped, with};
use crate::{DType, Error, Result};
use BinaryOp::*;
use Domain::*;
use OpFamily::*;
use std::mem::discriminant;
use twinops_kernels::ops::broadcast::formula::Kind;

pub(super) struct Row {
    pub op: BinaryOp,
    pub name: &'static str,
    pub libnd4j_name: &'static str,
    pub family: OpFamily,
    pub number: u32,
    pub domain: Domain,
    pub recipe: Recipe,
}

/// The dtypes that an op's operands may promote to.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    All,
    Numbers,
    Ints,
    Floats,
}

impl Domain {
    /// What the op asks for, if `dtype` is not that.
    pub fn unmet_by(self, dtype: DType) -> Option<&'static str> {
        match self {
            Numbers if dtype == DType::Bool => Some("ints or floats"),
            Ints if !dtype.is_int() => Some("ints"),
            Floats if !dtype.is_float() => Some("floats"),
            _ => None,
        }
    }
}

impl BinaryOp {
    pub(super) fn row(self) -> &'static Row {
        let row = ROWS.iter().find(|row| discriminant(&row.op) == discriminant(&self));
        row.expect("every op has a row")
    }

    pub(super) fn recipe(self) -> Result<Recipe> {
        let MatchCondition { mode, eps } = self else { return Ok(self.row().recipe) };
        let refusal =
            || Error::invalid(self.row().name, format!("the mode must be 0 to 15, not {mode}"));
        CONDITIONS.get(mode as usize).map(|condition| condition.with_eps(eps)).ok_or_else(refusal)
    }
}

const fn row(
    op: BinaryOp,
    name: &'static str,
    (libnd4j_name, family, number): (&'static str, OpFamily, u32),
    domain: Domain,
    recipe: Recipe,
) -> Row {
    Row { op, name, libnd4j_name, family, number, domain, recipe }
}

#[rustfmt::skip]
pub(super) static ROWS: [Row; 47] = [
    row(Add, "add", ("Add", Arithmetic, 0), Numbers, plain(Kind::Add)),
    row(Subtract, "subtract", ("Subtract", Arithmetic, 1), Numbers, plain(Kind::Subtract)),
    row(Multiply, "multiply", ("Multiply", Arithmetic, 2), Numbers, plain(Kind::Multiply)),
    row(Divide, "divide", ("Divide", Arithmetic, 3), Numbers, plain(Kind::Divide)),
    row(ReverseDivide, "reverse_divide", ("ReverseDivide", Arithmetic, 4), Numbers, swapped(Kind::Divide)),
    row(ReverseSubtract, "reverse_subtract", ("ReverseSubtract", Arithmetic, 5), Numbers, swapped(Kind::Subtract)),
    row(Copy, "copy", ("CopyPws", Arithmetic, 6), All, plain(Kind::Copy)),
    row(Power, "power", ("Pow", Arithmetic, 7), Numbers, plain(Kind::Power)),
    row(Minimum, "minimum", ("MinPairwise", Arithmetic, 13), All, plain(Kind::Minimum)),
    row(Maximum, "maximum", ("MaxPairwise", Arithmetic, 14), All, plain(Kind::Maximum)),
    row(MinMagnitude, "min_magnitude", ("AMinPairwise", Arithmetic, 15), Numbers, plain(Kind::MinMagnitude)),
    row(MaxMagnitude, "max_magnitude", ("AMaxPairwise", Arithmetic, 16), Numbers, plain(Kind::MaxMagnitude)),
    row(SquaredDifference, "squared_difference", ("SquaredSubtract", Arithmetic, 17), Numbers, plain(Kind::SquaredDifference)),
    row(FloorMod, "floor_mod", ("FloorMod", Arithmetic, 18), Numbers, plain(Kind::FloorRemainder)),
    row(FloorDivide, "floor_divide", ("FloorDiv", Arithmetic, 19), Numbers, plain(Kind::FloorDivide)),
    row(ReverseFmod, "reverse_fmod", ("ReverseMod", Arithmetic, 20), Numbers, swapped(Kind::Remainder)),
    row(SafeDivide, "safe_divide", ("SafeDivide", Arithmetic, 21), Numbers, plain(Kind::SafeDivide)),
    row(Fmod, "fmod", ("Mod", Arithmetic, 22), Numbers, plain(Kind::Remainder)),
    row(TruncateDivide, "truncate_divide", ("TruncateDiv", Arithmetic, 23), Numbers, plain(Kind::TruncateDivide)),
    row(Atan2, "atan2", ("Atan2", Arithmetic, 26), Floats, plain(Kind::Atan2)),
    row(NumericOr, "numeric_or", ("LogicalOr", Arithmetic, 27), All, with(Kind::Logical, OR)),
    row(NumericXor, "numeric_xor", ("LogicalXor", Arithmetic, 28), All, with(Kind::Logical, XOR)),
    row(NumericNand, "numeric_nand", ("LogicalNot", Arithmetic, 29), All, with(Kind::Logical, NAND)),
    row(NumericAnd, "numeric_and", ("LogicalAnd", Arithmetic, 30), All, with(Kind::Logical, AND)),
    row(DivideNoNan, "divide_no_nan", ("DivideNoNan", Arithmetic, 31), Numbers, plain(Kind::SafeDivide)),
    row(LowerGamma, "lower_gamma", ("IGamma", Arithmetic, 32), Floats, with(Kind::Gamma, 0)),
    row(UpperGamma, "upper_gamma", ("IGammac", Arithmetic, 33), Floats, with(Kind::Gamma, 1)),
    row(PowerDerivative, "power_derivative", ("PowDerivative", Arithmetic, 34), Floats, plain(Kind::PowerDerivative)),
    row(Equal, "equal", ("EqualTo", Bool, 0), All, plain(Kind::Equal)),
    row(Greater, "greater", ("GreaterThan", Bool, 1), All, swapped(Kind::Less)),
    row(Less, "less", ("LessThan", Bool, 2), All, plain(Kind::Less)),
    row(NearlyEqual, "nearly_equal", ("Epsilon", Bool, 3), All, Recipe::NEARLY_EQUAL),
    row(GreaterEqual, "greater_equal", ("GreaterThanOrEqual", Bool, 4), All, swapped(Kind::LessEqual)),
    row(MatchCondition { mode: 0, eps: 0.0 }, "match_condition", ("MatchCondition", Bool, 5), Numbers, CONDITIONS[0]),
    row(NotEqual, "not_equal", ("NotEqualTo", Bool, 6), All, plain(Kind::NotEqual)),
    row(And, "and", ("And", Bool, 7), All, with(Kind::Truth, AND)),
    row(Or, "or", ("Or", Bool, 8), All, with(Kind::Truth, OR)),
    row(Xor, "xor", ("Xor", Bool, 9), All, with(Kind::Truth, XOR)),
    row(Differs, "differs", ("Not", Bool, 10), All, plain(Kind::NotEqual)),
    row(LessEqual, "less_equal", ("LessThanOrEqual", Bool, 11), All, plain(Kind::LessEqual)),
    row(ShiftLeft, "shift_left", ("ShiftLeft", Int, 0), Ints, plain(Kind::ShiftLeft)),
    row(ShiftRight, "shift_right", ("ShiftRight", Int, 1), Ints, plain(Kind::ShiftRight)),
    row(RotateLeft, "rotate_left", ("CyclicShiftLeft", Int, 2), Ints, with(Kind::Rotate, 1)),
    row(RotateRight, "rotate_right", ("CyclicShiftRight", Int, 3), Ints, with(Kind::Rotate, u64::MAX)),
    row(BitwiseAnd, "bitwise_and", ("IntAnd", Int, 4), Ints, plain(Kind::And)),
    row(BitwiseOr, "bitwise_or", ("IntOr", Int, 5), Ints, plain(Kind::Or)),
    row(BitwiseXor, "bitwise_xor", ("IntXor", Int, 6), Ints, plain(Kind::Xor)),
];
