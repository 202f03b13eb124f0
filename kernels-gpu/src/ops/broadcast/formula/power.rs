//! `x ** y` as `exp(y ln x)`, with no table, division or loop, so that a twin's loop vectorises.
//!
//! The product may be near 750, and its absolute error is the result's relative one. So the logarithm
//! is carried as the sum of two floats, with some ten bits more than one has.

use super::real::polynomial;
use crate::number::Real;
use core::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
const LN_2: [f64; 2] = [0.693145751953125, 1.4286068203094173e-06];
/// What 1/3 has beyond its `f64`.
const THIRD_TAIL: f64 = 1.850371707708594e-17;

/// With C99's special cases.
#[inline(always)]
pub fn power<R: Real>(x: R, y: R) -> R {
    match ordinary_power(x, y) {
        (power, true) => power,
        (magnitude, false) => special_power(x, y, magnitude),
    }
}

/// `|x| ** y`, or NaN if that is out of range, and whether it is the result.
#[inline(always)]
pub fn ordinary_power<R: Real>(x: R, y: R) -> (R, bool) {
    let size = x.abs();
    let [ln, ln_tail] = logarithm(size);
    let product = y * ln;
    let magnitude = exponential([product, y.mul_add(ln_tail, y.mul_add(ln, -product))]);
    let is_in_range = product.abs() < R::from(if is_double::<R>() { 760.0 } else { 110.0 });
    let is_ordinary = is_in_range & (size > R::zero()) & (size < f32::INFINITY.into());
    (if is_ordinary { magnitude } else { f32::NAN.into() }, is_ordinary & (x > R::zero()))
}

/// The result for any operands, from their [`ordinary_power`].
#[inline(always)]
pub fn special_power<R: Real>(x: R, y: R, magnitude: R) -> R {
    let (zero, one, infinity, size) = (R::zero(), R::one(), R::from(f32::INFINITY), x.abs());
    let limit = if (size > one) == (y > zero) { infinity } else { zero };
    let magnitude = if magnitude.is_nan() { limit } else { magnitude };
    let magnitude = if y.is_zero() | (size == one) { one } else { magnitude };
    let (is_whole, is_odd) = parity(y.abs());
    let is_undefined = (x.is_nan() & !y.is_zero())
        | (y.is_nan() & (x != one))
        | ((x < zero) & (size < infinity) & !is_whole);
    let signed = if is_odd { magnitude.copysign(x) } else { magnitude };
    if is_undefined { f32::NAN.into() } else { signed }
}

/// Whether a size is whole, and whether it is odd.
#[inline(always)]
fn parity<R: Real>(size: R) -> (bool, bool) {
    let all_whole = two_to::<R>(R::FRACTION_BITS as i32);
    let has_fraction_bits = size < all_whole;
    // The last bit of this is the units' bit.
    let units = if has_fraction_bits { size + all_whole } else { size };
    let is_whole = !has_fraction_bits | (units - all_whole == size);
    (is_whole, is_whole & (units.to_bits() & 1 == 1) & (size < all_whole + all_whole))
}

/// Of a positive, finite `x`.
#[inline(always)]
fn logarithm<R: Real>(x: R) -> [R; 2] {
    let (one, two, of) = (R::one(), R::from(2.0), R::from_f64);
    // x = 2^exponent (1 + f), with 1 + f between the roots of 1/2 and of 2.
    let is_subnormal = x < R::from_bits(1 << R::FRACTION_BITS);
    let normal = if is_subnormal { x * two_to(64) } else { x };
    let octaves =
        high_word(normal).wrapping_sub(high_word(of(FRAC_1_SQRT_2))) >> octave_shift::<R>();
    let f = scaled(normal, -octaves) - one;
    let exponent = R::from((if is_subnormal { octaves - 64 } else { octaves }) as f32);

    // ln(1 + f) = 2 atanh(s), with s = f / (2 + f). The reciprocal starts with 9 bits.
    let mut reciprocal = f.mul_add(of(0.116863), of(-0.254993)).mul_add(f, of(0.500319));
    for _ in 0..if is_double::<R>() { 3 } else { 1 } {
        reciprocal = reciprocal.mul_add((-(two + f)).mul_add(reciprocal, one), reciprocal);
    }
    let s = f * reciprocal;
    let s_tail = (-s).mul_add(f, (-two).mul_add(s, f)) * reciprocal;

    // atanh(s) = s + s³/3 + s⁵/5 + …, of which the first two terms need their tails.
    let square = s * s;
    let cube = square * s;
    let cube_tail = s.mul_add(s.mul_add(s, -square), square.mul_add(s, -cube));
    let third = of(1.0 / 3.0);
    let third_tail = of(1.0 / 3.0 - third.into() + THIRD_TAIL);
    let terms = if is_double::<R>() { 10 } else { 4 };
    let series = polynomial(square, terms, |k| 1.0 / f64::from(2 * k + 5));
    let second = cube * third;
    let second_tail = cube_tail.mul_add(third, cube.mul_add(third, -second));
    let later_terms = cube.mul_add(square.mul_add(series, third_tail), second_tail);
    let slope_excess = square.mul_add(square, square);
    let [atanh, rounding] = sum(s, second);
    let atanh_tail = slope_excess.mul_add(s_tail, s_tail) + rounding + later_terms;

    let [ln, rounding] = sum(exponent * of(LN_2[0]), atanh + atanh);
    sum(ln, exponent.mul_add(of(LN_2[1]), two.mul_add(atanh_tail, rounding)))
}

/// Of a sum whose exponential is within a few octaves of the type's range.
#[inline(always)]
fn exponential<R: Real>([z, z_tail]: [R; 2]) -> R {
    let of = R::from_f64;
    // Adding this rounds to a whole number, which it leaves in the last bits.
    let rounder = of(1.5) * two_to(R::FRACTION_BITS as i32);
    let rounded = z.mul_add(of(LOG2_E), rounder);
    let octaves = (rounded.to_bits() as i32).wrapping_sub(rounder.to_bits() as i32);
    let whole = rounded - rounder;
    let [rest, rest_tail] =
        sum(whole.mul_add(of(-LN_2[0]), z), whole.mul_add(of(-LN_2[1]), z_tail));

    let terms = if is_double::<R>() { 12 } else { 6 };
    let series = polynomial(rest, terms, |k| INVERSE_FACTORIALS[k as usize + 2]);
    let mantissa = R::one() + (rest + (rest * rest).mul_add(series, rest_tail));
    // In two steps, so that the result may be subnormal or infinite.
    let half = octaves >> 1;
    scaled(mantissa, half) * two_to(octaves.wrapping_sub(half))
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut inverses, mut factorial, mut n) = ([1.0; 14], 1.0, 1);
    while n < inverses.len() {
        factorial *= n as f64;
        inverses[n] = 1.0 / factorial;
        n += 1;
    }
    inverses
};

/// The rounded sum and its error, which is exact if `large` is 0 or the larger.
#[inline(always)]
fn sum<R: Real>(large: R, small: R) -> [R; 2] {
    let rounded = large + small;
    [rounded, large - rounded + small]
}

#[inline(always)]
const fn is_double<R>() -> bool {
    size_of::<R>() == 8
}

/// The bits below the high word, which has the exponent.
#[inline(always)]
const fn low_bits<R>() -> u32 {
    8 * size_of::<R>() as u32 - 32
}

/// Where the exponent starts in the high word.
#[inline(always)]
const fn octave_shift<R: Real>() -> u32 {
    R::FRACTION_BITS - low_bits::<R>()
}

#[inline(always)]
fn high_word<R: Real>(x: R) -> i32 {
    (x.to_bits() >> low_bits::<R>()) as i32
}

/// `x * 2^octaves`, where both that and `x` are normal.
#[inline(always)]
fn scaled<R: Real>(x: R, octaves: i32) -> R {
    let step = u64::from((octaves as u32) << octave_shift::<R>()) << low_bits::<R>();
    R::from_bits(x.to_bits().wrapping_add(step))
}

#[inline(always)]
fn two_to<R: Real>(octaves: i32) -> R {
    scaled(R::one(), octaves)
}
