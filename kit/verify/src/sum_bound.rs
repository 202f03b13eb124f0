//! How far apart two orders of adding floats can come out.
//!
//! An addition is off by a factor of at most `1 ± u`, with `u = 2^-53` for `f64`, and is exact where
//! it underflows. In any order, a term goes through at most `k = n - 1` inexact additions, so the
//! sum of `n` terms is within `k u / (1 - k u) * S` of the true one, where `S` is the sum of their
//! magnitudes. Two orders are thus within twice that of each other. Because the bound scales with
//! `S` and not with the result, it holds under cancellation.
//!
//! An infinite or NaN term decides its sum in every order, so such a sum must agree. Only when `S`,
//! taken over the finite terms, is large enough for a partial sum to overflow can the order choose
//! between a number, an infinity and NaN. Then any value passes.

use crate::array::{bits_near, float_value};
use twinops::DType;

/// Covers the rounding of `S` itself, for up to 2^30 terms.
const SLACK: f64 = 1.0 + 5e-7;

/// The finite terms of one sum.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    terms: usize,
    magnitude: f64,
}

impl Sum {
    pub fn add(&mut self, term: f64) {
        if term.is_finite() {
            self.terms += 1;
            self.magnitude += term.abs();
        }
    }

    /// Whether the order can explain two sums in `dtype` whose bits differ. It cannot explain a
    /// zero's sign.
    pub fn allows(self, dtype: DType, a: f64, b: f64) -> bool {
        let beside =
            |value, step| float_value(dtype, bits_near(dtype, value).strict_add_signed(step));
        let (roundoff, greatest) = ((beside(1.0, 1) - 1.0) / 2.0, beside(f64::INFINITY, -1));
        let drift = self.terms.saturating_sub(1) as f64 * roundoff;
        let error = drift / (1.0 - drift).max(0.0) * SLACK * self.magnitude;
        let may_overflow = self.terms > 1 && self.magnitude * SLACK + error > greatest;
        may_overflow || (a != b && (a - b).abs() <= 2.0 * error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DType::{F32, F64};

    fn sum_of(weights: &[f64]) -> Sum {
        let mut sum = Sum::default();
        weights.iter().for_each(|&weight| sum.add(weight));
        sum
    }

    #[test]
    fn any_two_orders_are_allowed_but_a_lost_weight_is_not() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let weight = |_| (1.0 + rng.f64()) * (-3f64).powi(rng.i32(-8..8));
            let mut weights: Vec<f64> = (0..50).map(weight).collect();
            let (sum, first) = (sum_of(&weights), weights.iter().sum::<f64>());
            rng.shuffle(&mut weights);
            let second = weights.iter().sum::<f64>();
            assert!(first == second || sum.allows(F64, first, second));
            assert!(!sum.allows(F64, first, second - weights[0]));
        }
    }

    #[test]
    fn cancellation_widens_the_bound_and_one_weight_has_none() {
        assert!(sum_of(&[1e20, 1.0, -1e20]).allows(F64, 0.0, 1.0));
        assert!(!sum_of(&[1.0]).allows(F64, 1.0, 1f64.next_up()));
        assert!(!sum_of(&[1.0, -1.0]).allows(F64, 0.0, -0.0));
    }

    #[test]
    fn the_bound_is_that_of_the_dtype() {
        let (sum, greatest) = (sum_of(&[1e8, 1.0, -1e8]), f64::from(f32::MAX));
        assert!(sum.allows(F32, 0.0, 1.0) && !sum.allows(F64, 0.0, 1.0));
        assert!(!sum.allows(F32, 0.0, 100.0));
        let sum = sum_of(&[greatest, greatest, -greatest]);
        assert!(sum.allows(F32, f64::INFINITY, greatest));
        assert!(!sum.allows(F64, f64::INFINITY, greatest));
    }

    #[test]
    fn only_an_overflow_excuses_an_infinity() {
        assert!(sum_of(&[f64::MAX, f64::MAX, -f64::MAX]).allows(F64, f64::INFINITY, f64::MAX));
        for found in [3.0, f64::NAN, f64::NEG_INFINITY] {
            assert!(!sum_of(&[f64::INFINITY, 1.0, 2.0]).allows(F64, f64::INFINITY, found));
        }
    }
}
