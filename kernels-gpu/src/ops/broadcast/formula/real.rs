//! Functions of `f32` and `f64` that `core` lacks, with the same bits on every device.
//!
//! Those that `libm` has are written out where its versions would cost a kernel a stack frame or a
//! 128-bit division.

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

/// The angle of the point `(run, rise)`, with C99's special cases.
#[inline(always)]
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
