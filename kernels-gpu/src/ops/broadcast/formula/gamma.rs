//! The regularised incomplete gamma functions `P(a, x)` and `Q(a, x) = 1 - P(a, x)`.
//!
//! Each region of the plane computes the one that can be tiny there, and subtracts for the other.
//! The methods are those of DLMF 8.7, 8.9 and 8.12; none takes more than [`MAX_TERMS`] steps.

use super::real::{exp, exp_minus_one};
use core::f64::consts::TAU;

/// From here up, Stirling's series and the uniform expansion are exact to rounding.
const LARGE_A: f64 = 16.0;
/// Below this the continued fraction is slow.
const SMALL_X: f64 = 1.5;
const MAX_TERMS: f64 = 100.0;

/// The Taylor coefficients of `(1 / Γ(1 + z) - 1) / z`.
const RECIPROCAL_GAMMA: [f64; 21] = [
    0.5772156649015329,
    -0.6558780715202539,
    -0.04200263503409524,
    0.16653861138229148,
    -0.04219773455554433,
    -0.009621971527876973,
    0.0072189432466631,
    -0.0011651675918590652,
    -0.00021524167411495098,
    0.0001280502823881162,
    -2.013485478078824e-05,
    -1.2504934821426706e-06,
    1.133027231981696e-06,
    -2.056338416977607e-07,
    6.116095104481416e-09,
    5.002007644469223e-09,
    -1.18127457048702e-09,
    1.0434267116911005e-10,
    7.782263439905071e-12,
    -3.696805618642206e-12,
    5.100370287454476e-13,
];

/// The Taylor coefficients of `(η / (λ - 1) - 1) / η`, where `η² / 2 = λ - 1 - ln λ`.
const UNIFORM: [f64; 26] = [
    -0.3333333333333333,
    0.08333333333333333,
    -0.014814814814814815,
    0.0011574074074074073,
    0.0003527336860670194,
    -0.0001787551440329218,
    3.919263178522438e-05,
    -2.185448510679992e-06,
    -1.85406221071516e-06,
    8.296711340953087e-07,
    -1.7665952736826078e-07,
    6.707853543401498e-09,
    1.0261809784240309e-08,
    -4.382036018453353e-09,
    9.14769958223679e-10,
    -2.5514193994946248e-11,
    -5.830772132550426e-11,
    2.4361948020667415e-11,
    -5.0276692801141755e-12,
    1.1004392031956135e-13,
    3.371763262400985e-13,
    -1.392388722418162e-13,
    2.8534893807047445e-14,
    -5.139111834242572e-16,
    -1.9752288294349442e-15,
    8.099521156704561e-16,
];

/// The coefficients of `a ln Γ*(a)` in powers of `1 / a²`, where `Γ*` is `Γ` over Stirling's formula.
const STIRLING: [f64; 6] =
    [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0, -691.0 / 360360.0];

/// `Q(a, x)` if `upper`, else `P(a, x)`.
#[inline(never)]
pub fn incomplete(a: f64, x: f64, upper: bool) -> f64 {
    if !(a >= 0.0 && x >= 0.0) || (a == x && (a == 0.0 || a == f64::INFINITY)) {
        return f64::NAN;
    }
    if a == 0.0 || x == f64::INFINITY {
        if upper { 0.0 } else { 1.0 }
    } else if x == 0.0 || a == f64::INFINITY {
        if upper { 1.0 } else { 0.0 }
    } else if a >= LARGE_A && is_near(a, x) {
        complement_if(upper != (x >= a), uniform_expansion(a, x))
    } else {
        by_iteration(a, x, upper)
    }
}

fn complement_if(condition: bool, value: f64) -> f64 {
    if condition { 1.0 - value } else { value }
}

/// As [`incomplete`], for finite arguments, unless `a` is large and near `x`.
fn by_iteration(a: f64, x: f64, upper: bool) -> f64 {
    if x < SMALL_X && a <= 0.5 && upper {
        return upper_near_origin(a, x);
    }
    let in_upper_tail = x >= SMALL_X && x >= a;
    let factor = if in_upper_tail { a * continued_fraction(a, x) } else { series(a, x) };
    complement_if(upper != in_upper_tail, leading_term(a, x, factor).min(1.0))
}

/// Whether `x - a` is exact, and the expansions about `x = a` converge quickly.
fn is_near(a: f64, x: f64) -> bool {
    0.5 * a <= x && 0.5 * x <= a
}

fn polynomial<const N: usize>(coefficients: &[f64; N], z: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * z + coefficient)
}

/// `λ - 1 - ln λ` for `λ = x / a`, without cancellation near 1.
fn divergence(a: f64, x: f64) -> f64 {
    let excess = (x - a) / a;
    if !is_near(a, x) {
        return excess - libm::log(x / a);
    }
    // ln λ = 2 atanh(s), and |s| <= 1/3.
    let s = excess / (2.0 + excess);
    let tail = (1..=17).rev().fold(0.0, |sum, k| (sum + 1.0 / f64::from(2 * k + 1)) * (s * s));
    s * (excess - 2.0 * tail)
}

/// `factor * x^a * e^-x / Γ(1 + a)`.
fn leading_term(a: f64, x: f64, mut factor: f64) -> f64 {
    let exponent = if a >= LARGE_A {
        factor /= libm::sqrt(TAU) * libm::sqrt(a);
        -a * divergence(a, x) - polynomial(&STIRLING, 1.0 / (a * a)) / a
    } else {
        let fraction = a - crate::number::Real::trunc(a + 0.5);
        let (mut rising, mut next) = (1.0, a);
        while next > fraction + 0.5 {
            rising *= next;
            next -= 1.0;
        }
        factor *= (1.0 + fraction * polynomial(&RECIPROCAL_GAMMA, fraction)) / rising;
        a * libm::log(x) - x
    };
    factor * exp(exponent)
}

/// `P` over the leading term: the sum of `x^n / ((a + 1) ... (a + n))`.
fn series(a: f64, x: f64) -> f64 {
    let (mut sum, mut term, mut n) = (1.0, 1.0, 1.0);
    while term > f64::EPSILON * sum && n < MAX_TERMS {
        term *= x / (a + n);
        sum += term;
        n += 1.0;
    }
    sum
}

/// Legendre's fraction for `Γ(a, x) / (x^a e^-x)`, summed as the differences of its convergents.
fn continued_fraction(a: f64, x: f64) -> f64 {
    let mut denominator = x - a + 1.0;
    let mut ratio = 1.0 / denominator;
    let (mut sum, mut term, mut n) = (ratio, ratio, 1.0);
    while term.abs() > f64::EPSILON * sum && n < MAX_TERMS {
        let carried = n * ((a - n) * ratio);
        denominator += 2.0;
        ratio = 1.0 / (denominator + carried);
        term *= -carried * ratio;
        sum += term;
        n += 1.0;
    }
    sum
}

/// `Q` for small `a` and `x`, where it is of the order of `a` and `1 - P` would cancel.
fn upper_near_origin(a: f64, x: f64) -> f64 {
    let power_excess = exp_minus_one(a * libm::log(x));
    let gamma_excess = a * polynomial(&RECIPROCAL_GAMMA, a);
    // x^a / Γ(1 + a) - 1
    let excess = power_excess + gamma_excess + power_excess * gamma_excess;
    let (mut sum, mut term, mut n) = (0.0, x, 1.0);
    while term.abs() > f64::EPSILON * sum && n < MAX_TERMS {
        sum += term / (a + n);
        n += 1.0;
        term *= -x / n;
    }
    (a * sum * (1.0 + excess) - excess).abs()
}

/// Temme's expansion: `Q` if `x >= a`, else `P`.
fn uniform_expansion(a: f64, x: f64) -> f64 {
    let divergence = divergence(a, x);
    let eta = libm::sqrt(2.0 * divergence).copysign(x - a);
    // The coefficients of the powers of η obey b[m] = UNIFORM[m] + (m + 2) b[m + 2] / a, so one
    // pass from the top finds and sums them (Gil, Segura and Temme, 2012).
    let inverse = 1.0 / a;
    let (mut sum, mut next, mut after_next) = (0.0, 0.0, 0.0);
    for (m, first_order) in UNIFORM.iter().enumerate().rev() {
        (next, after_next) = (first_order + (m + 2) as f64 * inverse * after_next, next);
        sum = sum * eta + next;
    }
    let scale = libm::sqrt(TAU) * libm::sqrt(a) * (1.0 + after_next * inverse);
    let correction = exp(-a * divergence) * (sum / scale);
    // erfc(z) = Q(1/2, z²)
    let normal_tail = 0.5 * by_iteration(0.5, a * divergence, true);
    (normal_tail + if x >= a { correction } else { -correction }).abs()
}
