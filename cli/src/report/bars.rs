//! A histogram as few enough bars to show.

use super::amount;
use crate::output::table;
use crate::output::value::{Value, values};
use anyhow::Result;
use std::iter::once;
use twinops::Histogram;

const LONGEST_BAR: f64 = 40.0;
const HEIGHTS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A bar for each bin or, if there are too many, for each run of bins.
pub struct Bars {
    pub counts: Vec<f64>,
    pub edges: Vec<f64>,
    pub bins_per_bar: usize,
}

impl Bars {
    pub fn new(histogram: &Histogram, most: usize) -> Result<Self> {
        let bins = histogram.counts.len();
        let bins_per_bar = bins.div_ceil(most);
        let mut counts = vec![0.0; bins.div_ceil(bins_per_bar)];
        for (bin, count) in values(&histogram.counts)?.enumerate() {
            counts[bin / bins_per_bar] += count?.real();
        }
        let edge = |at| Ok(Value::all(&*histogram.edges.slice(0, at..=at, 1)?)?[0].real());
        let edges =
            (0..bins).step_by(bins_per_bar).chain([bins]).map(edge).collect::<Result<_>>()?;
        Ok(Self { counts, edges, bins_per_bar })
    }

    /// An edge, in enough digits to tell it from its neighbours.
    pub fn edge(&self, index: usize) -> String {
        let beside = self.edges[index.saturating_sub(1)..].windows(2).take(2);
        let gap = beside.map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
        rounded(self.edges[index], gap / 1000.0)
    }

    /// A line for each bar, under a header.
    pub fn lines(&self) -> Vec<String> {
        let rows = self.counts.iter().zip(self.scaled(LONGEST_BAR)).enumerate().map(
            |(at, (count, len))| {
                vec![self.edge(at), self.edge(at + 1), amount(*count), "#".repeat(len)]
            },
        );
        table::with_text_in(
            &[3],
            once(["from", "to", "count"].map(String::from).to_vec()).chain(rows),
        )
    }

    /// A character for each bar.
    pub fn sparkline(&self) -> String {
        self.scaled((HEIGHTS.len() - 1) as f64).map(|height| HEIGHTS[height]).collect()
    }

    /// Only an empty bar has no length.
    fn scaled(&self, longest: f64) -> impl Iterator<Item = usize> {
        let largest =
            self.counts.iter().copied().filter(|count| count.is_finite()).fold(0.0, f64::max);
        self.counts
            .iter()
            .map(move |count| (count / largest * longest).ceil().clamp(0.0, longest) as usize)
    }
}

/// `value` to four significant digits, or as many more as bring it within `tolerance`.
pub fn rounded(value: f64, tolerance: f64) -> String {
    let candidates = (3..16).filter_map(|decimals| format!("{value:.decimals$e}").parse().ok());
    let mut close = candidates.filter(|short: &f64| (short - value).abs() <= tolerance);
    format!("{:?}", close.next().unwrap_or(value))
}

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn edges_are_short_but_stay_apart() {
        assert_eq!(rounded(0.1 + 0.2, 1e-4), "0.3");
        assert_eq!(rounded(1e9 + 0.25, 1e-4), "1000000000.25");
        assert_eq!(rounded(-1.234_567e-30, 1e-32), "-1.235e-30");
        assert_eq!(rounded(f64::MAX, 1e305), "1.79769e308");
    }
}
