//! How far apart two orders of adding a confusion matrix's float weights can come out.
//!
//! An `f64` addition is off by a factor of at most `1 ± u`, with `u = 2^-53`, and is exact where it
//! underflows. In any order, a weight goes through at most `k = n - 1` inexact additions, so the sum
//! of `n` weights is within `k u / (1 - k u) * S` of the true one, where `S` is the sum of their
//! magnitudes. Two orders are thus within twice that of each other. Because the bound scales with
//! `S` and not with the result, it holds under cancellation.
//!
//! An infinite or NaN weight decides its cell in every order, so such a cell must agree. Only when
//! `S`, taken over the finite weights, is large enough for a partial sum to overflow can the order
//! choose between a number, an infinity and NaN. Then any value passes.

use crate::array::{Array, float_value};
use crate::call::{Call, Op};

/// Covers `1 / (1 - k u)` and the rounding of `S` itself, for up to 2^30 weights.
const SLACK: f64 = 1.0 + 1e-6;

/// The finite weights of one cell.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    terms: usize,
    magnitude: f64,
}

impl Sum {
    fn add(&mut self, weight: f64) {
        if weight.is_finite() {
            self.terms += 1;
            self.magnitude += weight.abs();
        }
    }

    /// Whether the order can explain two sums whose bits differ. It cannot explain a zero's sign.
    pub fn allows(self, a: f64, b: f64) -> bool {
        let additions = self.terms.saturating_sub(1) as f64;
        let bound = additions * f64::EPSILON * SLACK * self.magnitude;
        let may_overflow = self.terms > 1 && (self.magnitude * SLACK).is_infinite();
        may_overflow || (a != b && (a - b).abs() <= bound)
    }
}

/// The sum behind each cell of `matrix`, or nothing for a call that has no weights.
pub(crate) fn of_cells(call: &Call, matrix: &Array) -> Vec<Sum> {
    let (Op::Confusion(classes), [_, _, weights]) = (call.op, &call.inputs[..]) else {
        return Vec::new();
    };
    let (count, weights) = (matrix.bits.len().isqrt() as i128, &weights.array);
    let mut sums = vec![Sum::default(); matrix.bits.len()];
    for (position, [label, prediction]) in call.samples(classes) {
        if (0..count).contains(&label) && (0..count).contains(&prediction) {
            let weight = float_value(weights.dtype, weights.bits[position]);
            sums[(label * count + prediction) as usize].add(weight);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert!(first == second || sum.allows(first, second));
            assert!(!sum.allows(first, second - weights[0]));
        }
    }

    #[test]
    fn cancellation_widens_the_bound_and_one_weight_has_none() {
        assert!(sum_of(&[1e20, 1.0, -1e20]).allows(0.0, 1.0));
        assert!(!sum_of(&[1.0]).allows(1.0, 1f64.next_up()));
        assert!(!sum_of(&[1.0, -1.0]).allows(0.0, -0.0));
    }

    #[test]
    fn only_an_overflow_excuses_an_infinity() {
        assert!(sum_of(&[f64::MAX, f64::MAX, -f64::MAX]).allows(f64::INFINITY, f64::MAX));
        for found in [3.0, f64::NAN, f64::NEG_INFINITY] {
            assert!(!sum_of(&[f64::INFINITY, 1.0, 2.0]).allows(f64::INFINITY, found));
        }
    }
}
