//! Two passes over batches give the answers that `expected.py` gets from NumPy in one call.

use super::as_f64;
use crate::support::vector;
use crate::target::Verdict;
use twinops::{Device, HistogramAccumulator, HistogramOptions, Outliers, min_max};

const BINS: usize = 13;
const LEVELS: [f64; 7] = [0.0, 0.001, 0.25, 0.5, 0.9, 0.999, 1.0];

pub fn two_passes_give_numpys_answers(device: &Device) -> Verdict {
    let skewed = || (0..5000i64).map(|index| (index * 7919 % 1009).pow(3) / 1009 - 70_000);
    let inputs = [
        vector(device, &skewed().map(|x| (x as f64 / 977.0) as f32).collect::<Vec<_>>())?,
        vector(device, &skewed().map(|x| x as f64 / 977.0).collect::<Vec<_>>())?,
        vector(device, &skewed().map(|x| x.div_euclid(64) as i16).collect::<Vec<_>>())?,
        vector(device, &skewed().map(|x| x * ((1 << 42) + 1) + 1).collect::<Vec<_>>())?,
    ];
    let lines: Vec<_> = include_str!("expected.txt").lines().collect();
    assert_eq!(lines.len(), inputs.len());
    for (x, line) in inputs.iter().zip(lines) {
        let numbers = line.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let (counts, rest) = numbers.split_at(BINS);
        let (edges, quantiles) = rest.split_at(BINS + 1);

        let batches = [x.slice(0, ..7, 1)?, x.slice(0, 7.., 1)?];
        let extremes = min_max(&batches[0])?.merge(min_max(&batches[1])?)?;
        let options = HistogramOptions::new(BINS).range_of(extremes);
        let mut seen = HistogramAccumulator::new(device, x.dtype(), options)?;
        batches.iter().try_for_each(|batch| seen.update(batch))?;

        let found = seen.histogram()?;
        assert_eq!(as_f64(&found.counts)?, counts, "{}", x.dtype());
        assert_eq!(as_f64(&found.edges)?, edges, "{}", x.dtype());
        assert_eq!(seen.outliers()?, Outliers::default());
        for (found, expected) in seen.quantiles(&LEVELS)?.into_iter().zip(quantiles) {
            assert!((found - expected).abs() <= edges[1] - edges[0], "{found} for {expected}");
        }
    }
    Ok(())
}
