//! Functions of `f32` and `f64` that `core` lacks, with the same bits on every device.
//!
//! Those that `libm` has are written out where its versions would cost a kernel a stack frame or a
//! 128-bit division.

use crate::dtype::DType;
use crate::number::Real;
use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

#[inline(always)]
pub fn trunc<R: Real>(x: R) -> R {
    // From here up every value is whole, so adding it rounds the fraction away.
    let whole = R::from((1u64 << R::FRACTION_BITS) as f32);
    let size = x.abs();
    let nearest = size + whole - whole;
    let below = if nearest > size { nearest - R::one() } else { nearest };
    if size < whole { below.copysign(x) } else { x }
}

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
    !rest.is_zero() && (rest < R::zero()) != (y < R::zero())
}

/// NumPy's `remainder`, which has the sign of `y`.
#[inline]
pub fn floor_remainder<R: Real>(x: R, y: R) -> R {
    let rest = remainder(x, y);
    if overshot(rest, y) { rest + y } else { rest.copysign(y) }
}

/// NumPy's `floor_divide`: the floor of the exact quotient, not of the rounded one.
#[inline]
pub fn floor_divide<R: Real>(x: R, y: R) -> R {
    if y.is_zero() {
        return x / y;
    }
    let rest = remainder(x, y);
    let quotient = (x - rest) / y - if overshot(rest, y) { R::one() } else { R::zero() };
    if quotient.is_zero() {
        return R::zero().copysign(x / y);
    }
    let whole = trunc(quotient);
    let floor = if whole > quotient { whole - R::one() } else { whole };
    if quotient - floor > 0.5.into() { floor + R::one() } else { floor }
}

#[inline(never)]
pub fn power<R: Real>(x: R, y: R) -> R {
    if const { matches!(R::DTYPE, DType::F32) } {
        libm::powf(bytemuck::cast(x), bytemuck::cast(y)).into()
    } else {
        R::from_f64(libm::pow(x.into(), y.into()))
    }
}

/// The angle of the point `(run, rise)`, with C99's special cases.
#[inline]
pub fn atan2<R: Real>(rise: R, run: R) -> R {
    let (one, height, width) = (R::one(), rise.abs(), run.abs());
    let steep = height > width;
    let (low, high) = if steep { (width, height) } else { (height, width) };
    // Spares 0 / 0 and ∞ / ∞.
    let diagonal = if low.is_zero() { low } else { one };
    let slope = if low == high { diagonal } else { low / high };

    let past_half = slope > 0.5.into();
    let t = if past_half { (slope - one) / (slope + one) } else { slope };
    // As |t| <= 1/2, each term of the Taylor series adds two bits.
    let tail = (1..=R::FRACTION_BITS / 2)
        .rev()
        .fold(R::zero(), |sum, k| (one / R::from((2 * k + 1) as f32) - sum) * (t * t));
    let angle = t - t * tail;

    let angle = if past_half { angle + R::from_f64(FRAC_PI_4) } else { angle };
    let angle = if steep { R::from_f64(FRAC_PI_2) - angle } else { angle };
    let angle = if one.copysign(run) < R::zero() { R::from_f64(PI) - angle } else { angle };
    angle.copysign(rise)
}

/// `(k, m)` such that `e^x` is `2^k (1 + m)`, or is as far out of range.
fn split_exp(x: f64) -> (i32, f64) {
    // ln 2 in two parts, the first so short that its product with `k` is exact.
    const HEAD: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
    const TAIL: f64 = 4.7493250390316726e-07;
    let x = x.clamp(-800.0, 800.0);
    let k = trunc(x * LOG2_E + 0.5f64.copysign(x));
    let rest = x - k * HEAD - k * TAIL;
    let tail = (2..=13).rev().fold(0.0, |sum, n| (1.0 + sum) * (rest * (1.0 / f64::from(n))));
    (k as i32, rest + rest * tail)
}

/// `value * 2^k`, in two steps so that the result may be subnormal.
fn scale(value: f64, k: i32) -> f64 {
    let power_of_two = |k: i32| f64::from_bits(((k + 1023) as u64) << f64::FRACTION_BITS);
    value * power_of_two(k / 2) * power_of_two(k - k / 2)
}

pub fn exp(x: f64) -> f64 {
    let (k, excess) = split_exp(x);
    scale(1.0 + excess, k)
}

pub fn exp_minus_one(x: f64) -> f64 {
    let (k, excess) = split_exp(x);
    if k == 0 { excess } else { scale(1.0 + excess, k) - 1.0 }
}
