//! Choosing where to clip a distribution before it is quantized.

use super::distribution::{Distribution, running_sums};
use crate::{Error, Result};

/// From one candidate for the least squared error to the next.
const SHRINKING: f64 = 255.0 / 256.0;
const ENTROPY_BINS: usize = 2048;

/// A way to choose the threshold `t` of a symmetric quantizer, whose levels run from `-t` to `t`. For an
/// unsigned quantizer of values that are never negative, give one more bit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clipping {
    /// This percentile of the magnitudes, from 0 to 100.
    Percentile(f64),
    /// The least squared error, with `2^(bits - 1) - 1` steps on each side of zero. The candidates fall from
    /// the greatest magnitude in steps of 1/256.
    Mse {
        /// From 2 to 16.
        bits: u32,
    },
    /// The least Kullback-Leibler divergence between the clipped magnitudes, in 2,048 bins, and the same in
    /// `2^(bits - 1)` groups of bins. Zeros are left out, and at most half of the rest are clipped.
    Entropy {
        /// From 2 to 11.
        bits: u32,
    },
}

impl Clipping {
    pub(super) fn check(self, op: &'static str) -> Result<()> {
        Err(Error::invalid(
            op,
            match self {
                Self::Percentile(0.0..=100.0)
                | Self::Mse { bits: 2..=16 }
                | Self::Entropy { bits: 2..=11 } => return Ok(()),
                Self::Percentile(percentile) => {
                    format!("the percentile must be from 0 to 100, not {percentile}")
                }
                Self::Mse { bits } => {
                    format!("the squared error takes 2 to 16 bits, not {bits}")
                }
                Self::Entropy { bits } => format!("the entropy takes 2 to 11 bits, not {bits}"),
            },
        ))
    }

    pub(super) fn threshold(self, magnitudes: &Distribution) -> f64 {
        let Some(&(greatest, _)) = magnitudes.values.last() else { return f64::NAN };
        match self {
            _ if greatest == 0.0 => 0.0,
            Self::Percentile(percentile) => magnitudes.quantiles(&[percentile / 100.0])[0],
            Self::Mse { bits } => {
                by_squared_error(&magnitudes.values, greatest, f64::from((1 << (bits - 1)) - 1))
            }
            Self::Entropy { bits } => by_entropy(&magnitudes.values, greatest, 1 << (bits - 1)),
        }
    }
}

fn by_squared_error(magnitudes: &[(f64, u64)], greatest: f64, steps: f64) -> f64 {
    let (mut threshold, mut best) = (greatest, (f64::INFINITY, greatest));
    loop {
        let (step, inside) =
            (threshold / steps, magnitudes.partition_point(|&(value, _)| value <= threshold));
        let error = |&(value, count): &(f64, u64)| {
            count as f64 * (value - (value / step).round_ties_even().min(steps) * step).powi(2)
        };
        let clipped: f64 = magnitudes[inside..].iter().map(error).sum();
        // That part of the error only grows from here on.
        if clipped >= best.0 {
            return best.1;
        }
        let total = clipped + magnitudes[..inside].iter().map(error).sum::<f64>();
        if total < best.0 {
            best = (total, threshold);
        }
        threshold *= SHRINKING;
    }
}

/// The reference has the clipped values in its last bin. The candidate has none of them, and spreads each
/// group evenly over those of its bins that the reference uses.
fn by_entropy(magnitudes: &[(f64, u64)], greatest: f64, groups: usize) -> f64 {
    let mut bins = [0.0; ENTROPY_BINS];
    for &(value, count) in magnitudes.iter().filter(|(value, _)| *value > 0.0) {
        bins[((value / greatest * ENTROPY_BINS as f64) as usize).min(ENTROPY_BINS - 1)] +=
            count as f64;
    }
    let weighted_log = |count: f64| if count > 0.0 { count * count.ln() } else { 0.0 };
    let [counts, used, logs] = [|count| count, |count: f64| count.min(1.0), weighted_log]
        .map(|term| running_sums(bins.into_iter().map(term)));
    let total = counts[ENTROPY_BINS];
    // Times the total.
    let divergence = |kept: usize| {
        let clipped = total - counts[kept];
        let cross = |group: usize| {
            let [start, end] = [group, group + 1].map(|edge| edge * kept / groups);
            let (count, more) =
                (counts[end] - counts[start], if end == kept { clipped } else { 0.0 });
            let spread =
                used[end] - used[start] + if bins[kept - 1] == 0.0 { more.min(1.0) } else { 0.0 };
            if count + more > 0.0 { (count + more) * (count / spread).ln() } else { 0.0 }
        };
        logs[kept - 1] + weighted_log(bins[kept - 1] + clipped)
            - (0..groups).map(cross).sum::<f64>()
            + total * (counts[kept] / total).ln()
    };
    // Rounding must not decide a tie, which goes to the larger threshold.
    let (margin, mut best) = (total * 1e-12, (f64::INFINITY, ENTROPY_BINS));
    for kept in (groups..=ENTROPY_BINS).rev().take_while(|&kept| 2.0 * counts[kept] >= total) {
        let divergence = divergence(kept);
        if divergence < best.0 - margin {
            best = (divergence, kept);
        }
    }
    greatest * best.1 as f64 / ENTROPY_BINS as f64
}
