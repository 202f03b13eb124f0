//! Estimating quantiles from a histogram's counts.

/// Where each element would come if they were sorted.
pub(super) struct Ranks<'a> {
    edge: &'a dyn Fn(usize) -> f64,
    /// The number of elements below each edge, the last taken as inclusive.
    below: Vec<u64>,
    total: u64,
}

impl<'a> Ranks<'a> {
    pub fn new(
        edge: &'a dyn Fn(usize) -> f64,
        underflow: u64,
        counts: &[i64],
        overflow: u64,
    ) -> Self {
        let mut sum = 0;
        let steps = [underflow].into_iter().chain(counts.iter().map(|&count| count as u64));
        let below = steps.map(|count| {
            sum += count;
            sum
        });
        Self { edge, below: below.collect(), total: sum + overflow }
    }

    /// NumPy's default quantile lies between two neighbouring elements. Each is placed within its
    /// own bin, so the result is within a bin even where empty bins lie between them.
    pub fn quantile(&self, level: f64) -> f64 {
        let Some(last) = self.total.checked_sub(1) else { return f64::NAN };
        let position = level * last as f64;
        let (rank, share) = ((position as u64).min(last), position.fract());
        let (lower, upper) = (self.element(rank), self.element(last.min(rank + 1)));
        match (lower.is_finite(), upper.is_finite()) {
            _ if share == 0.0 => lower,
            (true, true) => between(lower, upper, share),
            (true, false) => upper,
            (false, false) if share > 0.5 => upper,
            (false, _) => lower,
        }
    }

    /// The element of that rank, if those of each bin were evenly spread. An outlier is infinite.
    fn element(&self, rank: u64) -> f64 {
        let edge = self.below.partition_point(|&below| below <= rank);
        match (edge.checked_sub(1), self.below.get(edge)) {
            (None, _) => f64::NEG_INFINITY,
            (_, None) => f64::INFINITY,
            (Some(bin), Some(&end)) => {
                let start = self.below[bin];
                let [low, high] = [bin, edge].map(self.edge);
                between(low, high, ((rank - start) as f64 + 0.5) / (end - start) as f64)
            }
        }
    }
}

/// Given edges may be infinite, or too far apart to subtract.
fn between(low: f64, high: f64, share: f64) -> f64 {
    let width = high - low;
    if width.is_finite() { low + share * width } else { low * (1.0 - share) + high * share }
}
