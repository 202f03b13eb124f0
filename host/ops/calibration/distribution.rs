//! One channel's values, read from its counts.

use twinops_kernels::ops::calibration::Rounding;

pub(super) struct Distribution {
    /// The finite values in rising order, with their counts.
    pub values: Vec<(f64, u64)>,
    pub non_finite: u64,
}

impl Distribution {
    pub fn new(rounding: Rounding, counts: &[i64]) -> Self {
        let counted = (0..).zip(counts).filter(|&(_, &count)| count != 0);
        Self::of(counted.map(|(code, &count)| (rounding.value(code), count as u64)))
    }

    fn of(counted: impl Iterator<Item = (f64, u64)>) -> Self {
        let (mut values, others): (Vec<_>, Vec<_>) =
            counted.partition(|(value, _)| value.is_finite());
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { values, non_finite: others.iter().map(|(_, count)| count).sum() }
    }

    pub fn magnitudes(&self) -> Self {
        Self::of(self.values.iter().map(|&(value, count)| (value.abs(), count)))
    }

    pub fn quantiles(&self, levels: &[f64]) -> Vec<f64> {
        let ends = running_sums(self.values.iter().map(|(_, count)| *count));
        let Some(last) = ends[self.values.len()].checked_sub(1) else {
            return vec![f64::NAN; levels.len()];
        };
        let element =
            |rank: u64| self.values[ends.partition_point(|&end| end <= rank.min(last)) - 1].0;
        let quantile = |level: &f64| {
            let position = last as f64 * level;
            let (lower, upper, share) =
                (element(position as u64), element(position as u64 + 1), position.fract());
            if share >= 0.5 {
                upper - (upper - lower) * (1.0 - share)
            } else {
                lower + (upper - lower) * share
            }
        };
        levels.iter().map(quantile).collect()
    }
}

/// The sums of none of the terms, of the first, and so on.
pub(super) fn running_sums<T: Copy + Default + std::ops::Add<Output = T>>(
    terms: impl Iterator<Item = T>,
) -> Vec<T> {
    let mut sums = vec![T::default()];
    terms.for_each(|term| sums.push(sums[sums.len() - 1] + term));
    sums
}
