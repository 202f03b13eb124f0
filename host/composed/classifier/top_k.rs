//! Top-k accuracy.

use super::batch::Batch;
use crate::{Error, Result, Tensor};

const OP: &str = "TopKAccumulator";

/// The top-k accuracy of all its batches, for every `k`. It keeps one count for each class on the host, so
/// its batches may be on any device.
///
/// ```
/// use twinops::{TopKAccumulator, View};
///
/// let mut seen = TopKAccumulator::new();
/// seen.update(View::from_slice(&[1, 2], &[2])?, View::from_slice(&[5, 5, 0, 1, 2, 3], &[2, 3])?)?;
/// assert_eq!((seen.accuracy(1), seen.accuracy(2)), (0.5, 1.0));
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TopKAccumulator {
    counts: Vec<u64>,
}

impl TopKAccumulator {
    /// Its first batch fixes the number of classes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts labels `[n]` by their place among the scores `[n, classes]`. As in an argmax, ties go to the lower
    /// class. It waits for the device.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`], and [`Error::InvalidArgument`] for a label that is no class, a NaN, or other
    /// classes than before. Such a batch counts nothing.
    pub fn update(&mut self, labels: impl AsRef<Tensor>, scores: impl AsRef<Tensor>) -> Result<()> {
        let (_, counts) = Batch::new(OP, labels.as_ref(), scores.as_ref())?.ranks()?;
        self.restore(bytemuck::cast_slice(&counts.to_vec::<i64>()?))
    }

    /// Adds the counts of another.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their classes differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.restore(&other.counts)
    }

    /// Sets the counts to zero. The classes stay.
    pub fn reset(&mut self) -> Result<()> {
        self.counts.fill(0);
        Ok(())
    }

    /// How many samples had their label first, second, and so on.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The share of the samples whose label was among the first `k` classes, or NaN if there were none.
    pub fn accuracy(&self, k: usize) -> f64 {
        self.counts.iter().take(k).sum::<u64>() as f64 / self.counts.iter().sum::<u64>() as f64
    }

    #[doc(hidden)]
    pub fn restore(&mut self, counts: &[u64]) -> Result<()> {
        let (own, other) = (self.counts.len(), counts.len());
        if own != other && own > 0 && other > 0 {
            return Err(Error::invalid(OP, format!("it has {own} classes, not {other}")));
        }
        if self.counts.iter().chain(counts).map(|&count| u128::from(count)).sum::<u128>()
            > i64::MAX as u128
        {
            return Err(Error::invalid(OP, "the counts would add up to more than an i64 holds"));
        }
        self.counts.resize(own.max(other), 0);
        self.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        Ok(())
    }
}
