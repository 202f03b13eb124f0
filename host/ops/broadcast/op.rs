//! The public list of binary ops.

/// A function of two elements, `x` and `y`, for [`broadcast`](crate::broadcast) to apply.
///
/// Integer arithmetic wraps, and an integer division or remainder by zero is 0. The ops from
/// [`Equal`](Self::Equal) to [`LessEqual`](Self::LessEqual) give `bool`, and those after them take
/// ints only. Arithmetic on two `bool`s is refused.
///
/// An op is displayed in snake case, and parsed from that or from libnd4j's name.
///
/// ```
/// use twinops::{BinaryOp, OpFamily};
///
/// assert_eq!("floor_divide".parse(), Ok(BinaryOp::FloorDivide));
/// assert_eq!("FloorDiv".parse(), Ok(BinaryOp::FloorDivide));
/// assert_eq!(BinaryOp::from_number(OpFamily::Int, 6), Some(BinaryOp::BitwiseXor));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `x + y`
    Add,
    /// `x - y`
    Subtract,
    /// `x * y`
    Multiply,
    /// `x / y`. Ints stay ints and round toward zero, where NumPy's `/` gives floats.
    Divide,
    /// `y / x`, as [`Divide`](Self::Divide).
    ReverseDivide,
    /// `y - x`
    ReverseSubtract,
    /// `y`, broadcast against `x`.
    Copy,
    /// `x` to the power `y`. For ints a negative `y` is an error.
    Power,
    /// The smaller, or NaN if either is NaN.
    Minimum,
    /// The larger, or NaN if either is NaN.
    Maximum,
    /// `x` if `|x| < |y|`, else `y`.
    MinMagnitude,
    /// `x` if `|x| > |y|`, else `y`.
    MaxMagnitude,
    /// `(x - y)²`
    SquaredDifference,
    /// The remainder with the sign of `y`: NumPy's `remainder`, Python's `%`.
    FloorMod,
    /// The exact quotient rounded down: Python's `//`.
    FloorDivide,
    /// [`Fmod`](Self::Fmod) of `y` by `x`.
    ReverseFmod,
    /// 0 where `y` is 0, else [`Divide`](Self::Divide).
    SafeDivide,
    /// The remainder with the sign of `x`: NumPy's `fmod`, Rust's `%`.
    Fmod,
    /// `x / y` rounded toward zero.
    TruncateDivide,
    /// `x.atan2(y)`, as in NumPy. libnd4j takes the operands the other way round. Floats only.
    Atan2,
    /// [`Or`](Self::Or) as 0 or 1 of the operands' type.
    NumericOr,
    /// [`Xor`](Self::Xor) as 0 or 1 of the operands' type.
    NumericXor,
    /// The opposite of [`And`](Self::And), as 0 or 1 of the operands' type.
    NumericNand,
    /// [`And`](Self::And) as 0 or 1 of the operands' type.
    NumericAnd,
    /// The same as [`SafeDivide`](Self::SafeDivide).
    DivideNoNan,
    /// The regularised lower incomplete gamma function: SciPy's `gammainc(x, y)`. Floats only.
    LowerGamma,
    /// The regularised upper incomplete gamma function: SciPy's `gammaincc(x, y)`. Floats only.
    UpperGamma,
    /// `y * x^(y - 1)`. Floats only.
    PowerDerivative,
    /// `x == y`
    Equal,
    /// `x > y`
    Greater,
    /// `x < y`
    Less,
    /// `|x - y| <= 1e-12`
    NearlyEqual,
    /// `x >= y`
    GreaterEqual,
    /// One of libnd4j's sixteen conditions.
    ///
    /// | Mode | Holds if | Mode | Holds if |
    /// |--:|---|--:|---|
    /// | 0 | `abs(x - y) <= eps` | 8 | `x` is infinite |
    /// | 1 | `abs(x - y) > eps` | 9 | `x` is NaN |
    /// | 2 | `x < y` | 10 | `x == y` |
    /// | 3 | `x > y` | 11 | `x != y` |
    /// | 4 | `x <= y` | 12 | `abs(x) >= y` |
    /// | 5 | `x >= y` | 13 | `abs(x) <= y` |
    /// | 6 | `abs(x) < y` | 14 | `x` is finite |
    /// | 7 | `abs(x) > y` | 15 | `x` is not finite |
    ///
    /// As text it is `match_condition`, `match_condition:MODE` or `match_condition:MODE:EPS`. What
    /// a lookup is not given is 0.
    MatchCondition {
        /// From 0 to 15.
        mode: u32,
        /// The tolerance of modes 0 and 1. For floats it is rounded to their type.
        eps: f64,
    },
    /// `x != y`
    NotEqual,
    /// Whether both are non-zero: NumPy's `logical_and`.
    And,
    /// Whether either is non-zero: NumPy's `logical_or`.
    Or,
    /// Whether exactly one is non-zero: NumPy's `logical_xor`.
    Xor,
    /// The same as [`NotEqual`](Self::NotEqual).
    Differs,
    /// `x <= y`
    LessEqual,
    /// `x << y`. A count that is negative or past the width shifts every bit out.
    ShiftLeft,
    /// `x >> y`, keeping the sign. Counts are as for [`ShiftLeft`](Self::ShiftLeft).
    ShiftRight,
    /// The bits of `x` rotated left by `y` modulo the width.
    RotateLeft,
    /// The bits of `x` rotated right by `y` modulo the width.
    RotateRight,
    /// `x & y`
    BitwiseAnd,
    /// `x | y`
    BitwiseOr,
    /// `x ^ y`
    BitwiseXor,
}

/// One of libnd4j's three lists of broadcasting ops, each numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpFamily {
    /// `BROADCAST_OPS`, whose result has the operands' type.
    Arithmetic,
    /// `BROADCAST_BOOL_OPS`, whose result is `bool`.
    Bool,
    /// `BROADCAST_INT_OPS`, which work on the bits of ints.
    Int,
}
