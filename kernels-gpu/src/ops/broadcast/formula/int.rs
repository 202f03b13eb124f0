//! The scalar functions on ints. Arithmetic wraps, and nothing can panic.

use super::{Apply, Formula, Kind, Outcomes, mixed_signs};
use crate::dtype::{DType, extend_int};
use crate::number::Int;
use twinops_device::opaque;

#[inline(always)]
pub fn cheap<T: Int, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    let outcomes = Outcomes::from_parameter(formula.parameter);
    let parameter = T::from_bits(formula.parameter);
    let truth = move |x: T, y: T| outcomes.of_truths(!x.is_zero(), !y.is_zero());
    Some(match formula.kind {
        Kind::Copy => apply.arithmetic(|_, y| y),
        Kind::Add => apply.arithmetic(|x, y| x.wrapping_add(&y)),
        Kind::Subtract => apply.arithmetic(|x, y| x.wrapping_sub(&y)),
        Kind::Multiply => apply.arithmetic(|x, y| x.wrapping_mul(&y)),
        Kind::SquaredDifference => apply.arithmetic(|x, y| square(x.wrapping_sub(&y))),
        Kind::Minimum => apply.arithmetic(|x, y| if below(x, y) { x } else { y }),
        Kind::Maximum => apply.arithmetic(|x, y| if below(y, x) { x } else { y }),
        Kind::MinMagnitude => apply.arithmetic(|x, y| if smaller(x, y) { x } else { y }),
        Kind::MaxMagnitude => apply.arithmetic(|x, y| if smaller(y, x) { x } else { y }),
        Kind::Logical => apply.arithmetic(move |x, y| T::from_bits(truth(x, y).into())),
        Kind::ShiftLeft => apply.arithmetic(shift_left),
        Kind::ShiftRight => apply.arithmetic(shift_right),
        Kind::Rotate => {
            apply.arithmetic(move |x, y| x.rotate_left(count(y.wrapping_mul(&parameter))))
        }
        Kind::And => apply.arithmetic(|x, y| x & y),
        Kind::Or => apply.arithmetic(|x, y| x | y),
        Kind::Xor => apply.arithmetic(|x, y| x ^ y),
        Kind::Equal => apply.predicate(|x, y| x == y),
        Kind::NotEqual => apply.predicate(|x, y| x != y),
        Kind::Less => apply.predicate(|x, y| x < y),
        Kind::LessEqual => apply.predicate(|x, y| x <= y),
        Kind::Within | Kind::Beyond => {
            let beyond = formula.kind == Kind::Beyond;
            apply.predicate(move |x, y| (distance(x, y) > parameter.to_bits()) == beyond)
        }
        Kind::Truth => apply.predicate(truth),
        Kind::MagnitudeOrder => apply.predicate(move |x, y| {
            let above = (y < T::zero()) | (magnitude(x) > y.to_bits());
            let equal = !above & (magnitude(x) == y.to_bits());
            outcomes.pick(!above & !equal, equal, above)
        }),
        _ => return None,
    })
}

#[inline(always)]
pub fn costly<T: Int, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    Some(match formula.kind {
        Kind::Divide => apply.arithmetic(|x, y| divide(x, y).0),
        Kind::Remainder => apply.arithmetic(|x, y| divide(x, y).1),
        Kind::FloorDivide => apply.arithmetic(|x, y| floor_divide(x, y).0),
        Kind::FloorRemainder => apply.arithmetic(|x, y| floor_divide(x, y).1),
        Kind::Power => apply.arithmetic(power),
        _ if const { matches!(T::DTYPE, DType::I64) } => {
            return mixed_signs::costly(formula, apply);
        }
        _ => return None,
    })
}

#[inline(always)]
fn square<T: Int>(x: T) -> T {
    x.wrapping_mul(&x)
}

#[inline(always)]
fn magnitude<T: Int>(x: T) -> u64 {
    (if x < T::zero() { x.wrapping_neg() } else { x }).to_bits()
}

/// `x < y`. On the device, types under 32 bits are widened where LLVM cannot narrow them again: it
/// would make 16-bit minima of the comparison, and ptxas spills registers on those.
#[inline(always)]
fn below<T: Int>(x: T, y: T) -> bool {
    let wide = |value: T| extend_int(T::DTYPE, value.to_bits()) as i32;
    if T::BITS < 32 { (opaque(wide(x) as u32) as i32) < wide(y) } else { x < y }
}

/// `|x| < |y|`. A signed type's selection is no minimum, and needs no hiding.
#[inline(always)]
fn smaller<T: Int>(x: T, y: T) -> bool {
    if T::DTYPE.is_signed_int() { magnitude(x) < magnitude(y) } else { below(x, y) }
}

#[inline(always)]
fn distance<T: Int>(x: T, y: T) -> u64 {
    if below(x, y) { y.wrapping_sub(&x) } else { x.wrapping_sub(&y) }.to_bits()
}

/// `y` modulo the width of `T`.
#[inline(always)]
fn count<T: Int>(y: T) -> u32 {
    y.to_bits() as u32 % T::BITS
}

#[inline(always)]
fn shift_left<T: Int>(x: T, y: T) -> T {
    if y.to_bits() < T::BITS.into() { x << count(y) as usize } else { T::zero() }
}

#[inline(always)]
fn shift_right<T: Int>(x: T, y: T) -> T {
    let in_range = y.to_bits() < T::BITS.into();
    if T::DTYPE.is_signed_int() {
        x >> (if in_range { count(y) } else { T::BITS - 1 }) as usize
    } else if in_range {
        x >> count(y) as usize
    } else {
        T::zero()
    }
}

/// The quotient rounded toward zero, and the remainder. Both are 0 for a zero divisor.
#[inline(always)]
fn divide<T: Int>(x: T, y: T) -> (T, T) {
    if y.is_zero() {
        return (y, y);
    }
    // Only `MIN / -1` overflows, and it wraps to `MIN`.
    let quotient = x.checked_div(&y).unwrap_or(x);
    (quotient, x.wrapping_sub(&quotient.wrapping_mul(&y)))
}

/// The quotient rounded down, and the remainder, which has the sign of `y`.
#[inline(always)]
fn floor_divide<T: Int>(x: T, y: T) -> (T, T) {
    let (quotient, remainder) = divide(x, y);
    if !remainder.is_zero() && (remainder ^ y) < T::zero() {
        (quotient.wrapping_sub(&T::one()), remainder.wrapping_add(&y))
    } else {
        (quotient, remainder)
    }
}

#[inline]
fn power<T: Int>(mut base: T, mut exponent: T) -> T {
    let mut result = T::one();
    while exponent > T::zero() {
        if !(exponent & T::one()).is_zero() {
            result = result.wrapping_mul(&base);
        }
        base = square(base);
        exponent = exponent >> 1;
    }
    result
}
