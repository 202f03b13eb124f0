//! The scalar functions of the binary ops, chosen at run time and inlined into the caller's loop.
//!
//! A [`Kind`] is compiled into every kernel of its [`Cost`], so there are few: the host swaps
//! operands and fills in [`Formula::parameter`] to make the 47 ops out of them.

mod float;
mod gamma;
mod int;
pub mod mixed_signs;
mod power;
mod real;
mod remainder;

use crate::dtype::DType;
use crate::number::{ByClass, Float, Int, Number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// `y`, bit for bit.
    Copy,
    Add,
    Subtract,
    Multiply,
    SquaredDifference,
    Minimum,
    Maximum,
    MinMagnitude,
    MaxMagnitude,
    /// [`Kind::Truth`] as 0 or 1 of the operands' type.
    Logical,
    /// Ints round toward zero, and give 0 for a zero divisor.
    Divide,
    Remainder,
    FloorDivide,
    FloorRemainder,
    Power,

    // Ints only.
    ShiftLeft,
    ShiftRight,
    /// Rotates left by `y` times the parameter, which is 1 or -1.
    Rotate,
    And,
    Or,
    Xor,

    // Floats only.
    SafeDivide,
    TruncateDivide,
    Atan2,
    PowerDerivative,
    /// The regularised incomplete gamma function: the upper one unless the parameter is 0.
    Gamma,

    // Predicates.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// `|x - y| <= eps`. The parameter holds the bits of `eps`, which for ints is unsigned.
    Within,
    /// `|x - y| > eps`, likewise.
    Beyond,
    /// [`Outcomes`]: neither operand is true, one is, both are.
    Truth,
    /// [`Outcomes`]: `|x|` is below `y`, equal to it, above it.
    MagnitudeOrder,
    /// [`Outcomes`]: `x` is finite, infinite, NaN. Floats only.
    Class,

    // Predicates on [mixed signs](mixed_signs). `i64` only.
    /// [`Outcomes`]: `x` is below `y`, equal to it, above it.
    MixedOrder,
    /// As `Within` and `Beyond`, with `y` as the unsigned one.
    MixedWithin,
    MixedBeyond,
}

/// For which of three exclusive cases a predicate holds.
#[derive(Clone, Copy, Debug)]
pub struct Outcomes(pub [bool; 3]);

impl Outcomes {
    #[inline(always)]
    pub const fn to_parameter(self) -> u64 {
        let [first, second, third] = self.0;
        first as u64 | (second as u64) << 1 | (third as u64) << 2
    }

    #[inline(always)]
    fn from_parameter(parameter: u64) -> Self {
        Self([parameter & 1 != 0, parameter & 2 != 0, parameter & 4 != 0])
    }

    #[inline(always)]
    fn pick(self, first: bool, second: bool, third: bool) -> bool {
        self.0[0] & first | self.0[1] & second | self.0[2] & third
    }

    #[inline(always)]
    fn of_truths(self, x: bool, y: bool) -> bool {
        self.pick(!(x | y), x ^ y, x & y)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Formula {
    pub kind: Kind,
    /// What it means depends on the kind. Most ignore it.
    pub parameter: u64,
}

/// A loop that takes a scalar function.
pub trait Apply<T: Copy>: Sized {
    type Output;

    fn arithmetic(self, f: impl Fn(T, T) -> T + Copy) -> Self::Output;
    fn predicate(self, f: impl Fn(T, T) -> bool + Copy) -> Self::Output;

    /// `quick` also says whether its result is that of `general`, as it nearly always is.
    #[inline(always)]
    fn arithmetic_or(
        self,
        quick: impl Fn(T, T) -> (T, bool) + Copy,
        general: impl Fn(T, T) -> T + Copy,
    ) -> Self::Output {
        self.arithmetic_then(
            quick,
            move |x, y, result| {
                if quick(x, y).1 { result } else { general(x, y) }
            },
        )
    }

    /// `first` also says whether its result is final. `mend` turns any into the final one.
    #[inline(always)]
    fn arithmetic_then(
        self,
        first: impl Fn(T, T) -> (T, bool) + Copy,
        mend: impl Fn(T, T, T) -> T + Copy,
    ) -> Self::Output {
        self.arithmetic(
            #[inline(always)]
            move |x, y| match first(x, y) {
                (result, true) => result,
                (result, false) => mend(x, y, result),
            },
        )
    }
}

/// How much code a scalar function is, which decides the kernel that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// A handful of instructions, without branches.
    Cheap,
    /// Integer division, remainders, powers and arctangents.
    Costly,
    Gamma,
}

impl Formula {
    pub const COPY: Self = Self::new(Kind::Copy);

    pub const fn new(kind: Kind) -> Self {
        Self { kind, parameter: 0 }
    }

    #[inline]
    pub fn cost(self, dtype: DType) -> Cost {
        use Kind::*;
        match self.kind {
            Gamma => Cost::Gamma,
            Remainder | FloorDivide | FloorRemainder | Power | Atan2 | PowerDerivative => {
                Cost::Costly
            }
            MixedOrder | MixedWithin | MixedBeyond => Cost::Costly,
            Divide if !dtype.is_float() => Cost::Costly,
            _ => Cost::Cheap,
        }
    }

    /// Whether the result is `bool`.
    #[inline]
    pub fn is_predicate(self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            Equal | NotEqual | Less | LessEqual | Within | Beyond | Truth | MagnitudeOrder | Class
        ) || matches!(self.kind, MixedOrder | MixedWithin | MixedBeyond)
    }

    /// Whether the caller must report a negative `y`, for which the function's value means nothing.
    #[inline]
    pub fn checks_exponent(self, dtype: DType) -> bool {
        self.kind == Kind::Power && dtype.is_signed_int()
    }

    /// Hands the function to `apply`, if it is defined for `T` and is [`Cost::Cheap`].
    #[inline(always)]
    pub fn cheap<T: Number, A: Apply<T>>(self, apply: A) -> Option<A::Output> {
        T::by_class(Selection::<A, { Cost::Cheap as u8 }>(self, apply))
    }

    /// Hands the function to `apply`, if it is defined for `T` and is [`Cost::Costly`].
    #[inline(always)]
    pub fn costly<T: Number, A: Apply<T>>(self, apply: A) -> Option<A::Output> {
        T::by_class(Selection::<A, { Cost::Costly as u8 }>(self, apply))
    }

    /// Hands the function to `apply`, if it is defined for `T` and is [`Cost::Gamma`].
    #[inline(always)]
    pub fn gamma<T: Number, A: Apply<T>>(self, apply: A) -> Option<A::Output> {
        T::by_class(Selection::<A, { Cost::Gamma as u8 }>(self, apply))
    }
}

/// The choice among the functions of one [`Cost`]. The others generate no code.
struct Selection<A, const COST: u8>(Formula, A);

impl<T: Copy, A: Apply<T>, const COST: u8> ByClass<T> for Selection<A, COST> {
    type Output = Option<A::Output>;

    #[inline(always)]
    fn int(self) -> Self::Output
    where
        T: Int,
    {
        if const { COST == Cost::Cheap as u8 } {
            int::cheap(self.0, self.1)
        } else if const { COST == Cost::Costly as u8 } {
            int::costly(self.0, self.1)
        } else {
            None
        }
    }

    #[inline(always)]
    fn float(self) -> Self::Output
    where
        T: Float,
    {
        if const { COST == Cost::Cheap as u8 } {
            float::cheap(self.0, self.1)
        } else if const { COST == Cost::Costly as u8 } {
            float::costly(self.0, self.1)
        } else {
            float::gamma(self.0, self.1)
        }
    }
}
