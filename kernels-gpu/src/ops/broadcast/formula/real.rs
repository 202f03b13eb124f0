//! Functions of `f32` and `f64` that `core` lacks, with the same bits on every device.
//!
//! Those that `libm` has are written out where its versions would cost a kernel a stack frame or a
//! 128-bit division.

use crate::number::Real;
use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

#[inline(always)]
pub fn polynomial<R: Real>(x: R, terms: u32, coefficient: impl Fn(u32) -> f64) -> R {
    let mut value = R::from_f64(coefficient(terms - 1));
    for k in (0..terms - 1).rev() {
        value = value.mul_add(x, R::from_f64(coefficient(k)));
    }
    value
}

/// Fits of `(t - atan t) / t³` as polynomials in `t²`, for `|t|` up to `tan(π/8)`.
const ATAN_SINGLE: [f64; 5] = [
    0.33333331812304756,
    -0.19999549816101203,
    0.14264223467947362,
    -0.10746199598737523,
    0.06459047129390824,
];
const ATAN_DOUBLE: [f64; 11] = [
    0.3333333333333333,
    -0.19999999999995643,
    0.14285714284690054,
    -0.11111111016993042,
    0.09090904643318888,
    -0.07692184597340589,
    0.06664529928267222,
    -0.058582992548110675,
    0.05086189029096897,
    -0.039251789809503355,
    0.019200190093082433,
];

/// The angle of the point `(run, rise)`, with C99's special cases.
#[inline(always)]
pub fn atan2<R: Real>(rise: R, run: R) -> R {
    let (height, width, large) = (rise.abs(), run.abs(), R::from((1u64 << 60) as f32));
    let steep = height > width;
    let (low, high) = if steep { (width, height) } else { (height, width) };
    // So that their sum cannot overflow, and their comparison is not among subnormals.
    let scale = if high > large { 0.25.into() } else { large };
    let (low, high) = (low * scale, high * scale);
    // Nearer to the diagonal, the angle is measured from there.
    let is_turned = (low >= high * R::from_f64(SQRT_2 - 1.0)) & !low.is_zero();
    let (top, bottom) = if is_turned { (low - high, low + high) } else { (low, high) };
    // Spares 0 / 0 and ∞ / ∞.
    let t = if low == high { R::zero() } else { top / bottom };
    let series = match size_of::<R>() {
        4 => polynomial(t * t, ATAN_SINGLE.len() as u32, |k| ATAN_SINGLE[k as usize]),
        _ => polynomial(t * t, ATAN_DOUBLE.len() as u32, |k| ATAN_DOUBLE[k as usize]),
    };
    let angle = (-t * (t * t)).mul_add(series, t);
    let angle = if is_turned { angle + R::from_f64(FRAC_PI_4) } else { angle };
    let angle = if steep { R::from_f64(FRAC_PI_2) - angle } else { angle };
    let angle = if R::one().copysign(run) < R::zero() { R::from_f64(PI) - angle } else { angle };
    angle.copysign(rise)
}

/// `(k, m)` such that `e^x` is `2^k (1 + m)`, or is as far out of range.
fn split_exp(x: f64) -> (i32, f64) {
    // ln 2 in two parts, the first so short that its product with `k` is exact.
    const HEAD: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
    const TAIL: f64 = 4.7493250390316726e-07;
    let x = x.clamp(-800.0, 800.0);
    let k = Real::trunc(x * LOG2_E + 0.5f64.copysign(x));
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
