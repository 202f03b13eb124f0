//! The scalar functions on floats. Each step widens a half to `f32`, computes and rounds back.

use super::power::{ordinary_power, power, special_power};
use super::remainder::{
    floor_divide, floor_remainder, quick_floor_divide, quick_floor_remainder, quick_remainder,
    remainder,
};
use super::{Apply, Formula, Kind, Outcomes, gamma, real};
use crate::number::{Float, Real};
use num_traits::{One, Zero};

#[inline(always)]
pub fn cheap<T: Float, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    let outcomes = Outcomes::from_parameter(formula.parameter);
    let eps = T::from_bits(formula.parameter);
    let (zero, one) = (T::zeroed(), T::narrow(One::one()));
    let truth = move |x: T, y: T| outcomes.of_truths(!x.widen().is_zero(), !y.widen().is_zero());
    Some(match formula.kind {
        Kind::Copy => apply.arithmetic(|_, y| y),
        Kind::Add => apply.arithmetic(|x, y| T::narrow(x.widen() + y.widen())),
        Kind::Subtract => apply.arithmetic(subtract),
        Kind::Multiply => apply.arithmetic(multiply),
        Kind::Divide => apply.arithmetic(divide),
        Kind::SafeDivide => {
            apply.arithmetic(move |x, y| select(y.widen().is_zero(), zero, divide(x, y)))
        }
        Kind::TruncateDivide => apply.arithmetic(|x, y| T::narrow(divide(x, y).widen().trunc())),
        Kind::SquaredDifference => {
            apply.arithmetic(|x, y| multiply(subtract(x, y), subtract(x, y)))
        }
        Kind::Minimum => apply.arithmetic(|x, y| select((x.widen() < y.widen()) | is_nan(x), x, y)),
        Kind::Maximum => apply.arithmetic(|x, y| select((x.widen() > y.widen()) | is_nan(x), x, y)),
        Kind::MinMagnitude => apply.arithmetic(|x, y| select(magnitude(x) < magnitude(y), x, y)),
        Kind::MaxMagnitude => apply.arithmetic(|x, y| select(magnitude(x) > magnitude(y), x, y)),
        Kind::Logical => apply.arithmetic(move |x, y| select(truth(x, y), one, zero)),
        Kind::Equal => apply.predicate(|x, y| x.widen() == y.widen()),
        Kind::NotEqual => apply.predicate(|x, y| x.widen() != y.widen()),
        Kind::Less => apply.predicate(|x, y| x.widen() < y.widen()),
        Kind::LessEqual => apply.predicate(|x, y| x.widen() <= y.widen()),
        Kind::Within => apply.predicate(move |x, y| magnitude(subtract(x, y)) <= eps.widen()),
        Kind::Beyond => apply.predicate(move |x, y| magnitude(subtract(x, y)) > eps.widen()),
        Kind::Truth => apply.predicate(truth),
        Kind::MagnitudeOrder => apply.predicate(move |x, y| {
            let (size, bound) = (magnitude(x), y.widen());
            outcomes.pick(size < bound, size == bound, size > bound)
        }),
        Kind::Class => apply.predicate(move |x, _| {
            let (size, infinity) = (magnitude(x), f32::INFINITY.into());
            outcomes.pick(size < infinity, size == infinity, size.is_nan())
        }),
        _ => return None,
    })
}

/// The quick form of a function, on `T`. It is named in the closure, since a function that is passed as a value
/// is called through a shim. If that is not inlined, a twin's loop loses its vector and FMA instructions.
macro_rules! quickly {
    ($function:ident) => {
        #[inline(always)]
        |x: T, y: T| {
            let (result, holds) = $function(x.widen(), y.widen());
            (T::narrow(result), holds)
        }
    };
}

#[inline(always)]
pub fn costly<T: Float, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    let one = T::narrow(One::one());
    Some(match formula.kind {
        Kind::Remainder => apply.arithmetic_or(quickly!(quick_remainder), widened(remainder)),
        Kind::FloorDivide => {
            apply.arithmetic_or(quickly!(quick_floor_divide), widened(floor_divide))
        }
        Kind::FloorRemainder => {
            apply.arithmetic_or(quickly!(quick_floor_remainder), widened(floor_remainder))
        }
        Kind::Power => apply.arithmetic_then(
            quickly!(ordinary_power),
            #[inline(always)]
            |x, y, magnitude| T::narrow(special_power(x.widen(), y.widen(), magnitude.widen())),
        ),
        Kind::Atan2 => apply.arithmetic(
            #[inline(always)]
            |x, y| T::narrow(real::atan2(x.widen(), y.widen())),
        ),
        Kind::PowerDerivative => apply.arithmetic(
            #[inline(always)]
            move |x, y| multiply(y, T::narrow(power(x.widen(), subtract(y, one).widen()))),
        ),
        _ => return None,
    })
}

#[inline(always)]
pub fn gamma<T: Float, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    let upper = formula.parameter != 0;
    let function =
        move |a: T::Wide, x: T::Wide| Real::from_f64(gamma::incomplete(a.into(), x.into(), upper));
    (formula.kind == Kind::Gamma).then(|| apply.arithmetic(widened(function)))
}

#[inline(always)]
fn widened<T: Float>(f: impl Fn(T::Wide, T::Wide) -> T::Wide + Copy) -> impl Fn(T, T) -> T + Copy {
    move |x, y| T::narrow(f(x.widen(), y.widen()))
}

#[inline(always)]
fn select<T>(condition: bool, if_true: T, if_false: T) -> T {
    if condition { if_true } else { if_false }
}

#[inline(always)]
fn subtract<T: Float>(x: T, y: T) -> T {
    T::narrow(x.widen() - y.widen())
}

#[inline(always)]
fn multiply<T: Float>(x: T, y: T) -> T {
    T::narrow(x.widen() * y.widen())
}

#[inline(always)]
fn divide<T: Float>(x: T, y: T) -> T {
    T::narrow(x.widen() / y.widen())
}

#[inline(always)]
fn magnitude<T: Float>(x: T) -> T::Wide {
    x.widen().abs()
}

#[inline(always)]
fn is_nan<T: Float>(x: T) -> bool {
    x.widen().is_nan()
}
