//! Remainders and floor division of floats. Each has a general form, and a quick one without
//! branches that says whether it has the same result.

use crate::number::Real;

/// C's `fmod`: exact, with the sign of `x`.
#[inline(never)]
pub fn remainder<R: Real>(x: R, y: R) -> R {
    if x.abs() < y.abs() {
        return x;
    }
    if !(x.abs() < f32::INFINITY.into() && y.abs() > R::zero()) {
        return f32::NAN.into();
    }
    let ((mut rest, x_exponent), (divisor, y_exponent)) = (split(x), split(y));
    let mut gap = x_exponent - y_exponent;
    loop {
        let step = gap.min(u64::BITS - 1 - R::FRACTION_BITS);
        rest = (rest << step).checked_rem(divisor).unwrap_or(0);
        gap -= step;
        if gap == 0 {
            break;
        }
    }
    if rest == 0 {
        return R::zero().copysign(x);
    }
    // Normalises as far as the exponent allows. The leading bit then carries into the exponent.
    let shift = (rest.leading_zeros() + R::FRACTION_BITS + 1 - u64::BITS).min(y_exponent);
    R::from_bits((rest << shift) + (u64::from(y_exponent - shift) << R::FRACTION_BITS)).copysign(x)
}

/// `(m, e)` such that `|x|` is `m * 2^e` times the smallest subnormal.
#[inline(always)]
fn split<R: Real>(x: R) -> (u64, u32) {
    let bits = x.abs().to_bits();
    let exponent = ((bits >> R::FRACTION_BITS) as u32).saturating_sub(1);
    (bits - (u64::from(exponent) << R::FRACTION_BITS), exponent)
}

/// Whether a division rounded toward zero, which left `rest`, must go one lower to round down.
#[inline(always)]
fn overshot<R: Real>(rest: R, y: R) -> bool {
    !rest.is_zero() & ((rest < R::zero()) != (y < R::zero()))
}

/// NumPy's `remainder`, which has the sign of `y`.
#[inline(always)]
pub fn floor_remainder<R: Real>(x: R, y: R) -> R {
    let rest = remainder(x, y);
    if overshot(rest, y) { rest + y } else { rest.copysign(y) }
}

/// NumPy's `floor_divide`: the floor of the exact quotient, not of the rounded one.
#[inline(never)]
pub fn floor_divide<R: Real>(x: R, y: R) -> R {
    if y.is_zero() {
        return x / y;
    }
    let rest = remainder(x, y);
    let quotient = (x - rest) / y - if overshot(rest, y) { R::one() } else { R::zero() };
    if quotient.is_zero() {
        return R::zero().copysign(x / y);
    }
    let whole = quotient.trunc();
    let floor = if whole > quotient { whole - R::one() } else { whole };
    if quotient - floor > 0.5.into() { floor + R::one() } else { floor }
}

/// A division by a positive number, whose quotient is small enough to be exact. The rest is rounded
/// once, which shows only if the dividend is negative.
struct Short<R> {
    /// Rounded down.
    quotient: R,
    rest: R,
    holds: bool,
}

impl<R: Real> Short<R> {
    #[inline(always)]
    fn new(x: R, divisor: R) -> Self {
        let all_whole = R::from((1u64 << R::FRACTION_BITS) as f32);
        let (reciprocal, rounder) = (divisor.rough_reciprocal(), all_whole * 1.5.into());
        // It is less than 1 from the exact quotient, so the floor is this or the one below.
        let guess = x.mul_add(reciprocal, rounder) - rounder;
        let is_over = (-guess).mul_add(divisor, x) < R::zero();
        let quotient = if is_over { guess - R::one() } else { guess };
        let least_normal = R::from_bits(1 << R::FRACTION_BITS);
        let holds = (guess.abs() < all_whole * 0.125.into()) & (reciprocal >= least_normal);
        Self { quotient, rest: (-quotient).mul_add(divisor, x), holds }
    }
}

#[inline(always)]
pub fn quick_remainder<R: Real>(x: R, y: R) -> (R, bool) {
    let Short { rest, holds, .. } = Short::new(x.abs(), y.abs());
    (rest.copysign(x), holds)
}

#[inline(always)]
pub fn quick_floor_remainder<R: Real>(x: R, y: R) -> (R, bool) {
    let Short { rest, holds, .. } = Short::new(x * R::one().copysign(y), y.abs());
    (rest.copysign(y), holds)
}

#[inline(always)]
pub fn quick_floor_divide<R: Real>(x: R, y: R) -> (R, bool) {
    let signed = x * R::one().copysign(y);
    let Short { quotient, holds, .. } = Short::new(signed, y.abs());
    (quotient.copysign(signed), holds)
}
