//! Expected calibration error, and the bins of a reliability diagram.

use super::batch::Batch;
use crate::ops::classifier::Slotted;
use crate::{Axes, BinaryOp, DType, Error, Result, Tensor, astype, broadcast, max, sum};
use std::f64::consts::E;
use twinops_kernels::ops::classifier::reliability::UNITS;

const OP: &str = "ReliabilityAccumulator";
const MOST_BINS: usize = 256;

/// What a classifier's scores are. It is never guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScoreKind {
    /// From 0 to 1.
    Probabilities,
    /// They go through a softmax if a label is one of the classes, and else through a sigmoid.
    Logits,
}

/// The samples whose probability is in one bin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReliabilityBin {
    /// Their number.
    pub count: u64,
    /// Their mean probability, to within 2^-32, or NaN if there are none.
    pub confidence: f64,
    /// The share of them for which what had that probability came true.
    pub accuracy: f64,
}

/// How well the probabilities of all its batches match what happened. It keeps a few counts on the host, so
/// its batches may be on any device. They are as for [`areas`](crate::areas).
///
/// If a label is one of the classes, it judges the probability of the class that is predicted. Otherwise it
/// judges every score as the probability of a 1.
///
/// ```
/// use twinops::{ReliabilityAccumulator, ScoreKind, View};
///
/// let mut seen = ReliabilityAccumulator::new(2, ScoreKind::Probabilities)?;
/// seen.update(View::from_slice(&[0, 1, 1, 0], &[4])?, View::from_slice(&[0.25, 0.75, 1.0, 0.25], &[4])?)?;
/// assert_eq!(seen.calibration_error(), 0.1875);
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReliabilityAccumulator {
    kind: ScoreKind,
    /// For each bin: the negatives, the positives, and the sum of the probabilities in units.
    sums: Vec<[u128; 3]>,
}

impl ReliabilityAccumulator {
    /// It has equal bins from 0 to 1, each of which includes its upper edge.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless there are 1 to 256.
    pub fn new(bins: usize, kind: ScoreKind) -> Result<Self> {
        match bins {
            1..=MOST_BINS => Ok(Self { kind, sums: vec![[0; 3]; bins] }),
            _ => {
                Err(Error::invalid(OP, format!("there must be 1 to {MOST_BINS} bins, not {bins}")))
            }
        }
    }

    /// Counts a batch. It waits for the device.
    ///
    /// # Errors
    /// As for [`areas`](crate::areas), and if a probability that it judges is outside 0 to 1. Such a batch counts nothing.
    pub fn update(&mut self, labels: impl AsRef<Tensor>, scores: impl AsRef<Tensor>) -> Result<()> {
        let batch = Batch::new(OP, labels.as_ref(), scores.as_ref())?;
        let (labels, is_of_logits) = (batch.labels()?, self.kind == ScoreKind::Logits);
        let of_rows = || Axes::from(1).keepdims(true);
        let exp = |x: Tensor| broadcast(BinaryOp::Power, E, x);
        let wide = || {
            astype(
                &batch.scores,
                if batch.scores.dtype() == DType::F64 { DType::F64 } else { DType::F32 },
            )
        };
        let right = batch
            .is_one_of_many
            .then(|| broadcast(BinaryOp::Equal, batch.ranks()?.0.reshape(labels.shape())?, 0))
            .transpose()?;
        let probabilities = match (batch.is_one_of_many, is_of_logits) {
            (false, false) => None,
            (true, false) => Some(max(&batch.scores, of_rows())?),
            (false, true) => Some(broadcast(BinaryOp::Divide, 1.0, (exp((-wide()?)?)? + 1.0)?)?),
            (true, true) => {
                let logits = wide()?;
                let shares = exp((&logits - max(&logits, of_rows())?)?)?;
                Some(broadcast(BinaryOp::Divide, 1.0, sum(shares, of_rows())?)?)
            }
        };
        let (scores, slots) =
            (probabilities.as_ref().unwrap_or(&batch.scores), right.as_ref().unwrap_or(&labels));
        let Some(words) =
            (Slotted { op: OP, scores, slots, classes: 1 }).reliability(self.sums.len())?
        else {
            batch.check()?;
            return match is_of_logits {
                true => Err(Error::invalid(
                    OP,
                    "the greatest logit of some sample is infinite, so it has no softmax",
                )),
                false => batch.check_probabilities().and(Err(Error::changed(OP))),
            };
        };
        let of_bin = |words: &[u64; 4]| {
            let [negatives, positives, low, high] = words.map(u128::from);
            [negatives, positives, (high << 32) + low]
        };
        self.restore(&Vec::from_iter(words.as_chunks().0.iter().map(of_bin)))
    }

    /// Adds the counts of another.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their bins or kinds of score differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.kind != other.kind {
            return Err(Error::invalid(OP, "one takes logits and the other probabilities"));
        }
        self.restore(&other.sums)
    }

    /// Sets the counts to zero.
    pub fn reset(&mut self) -> Result<()> {
        self.sums.fill([0; 3]);
        Ok(())
    }

    /// The points of the reliability diagram.
    pub fn diagram(&self) -> Vec<ReliabilityBin> {
        let bin = |&[negatives, positives, units]: &[u128; 3]| {
            let count = (negatives + positives) as u64;
            ReliabilityBin {
                count,
                confidence: units as f64 / UNITS / count as f64,
                accuracy: positives as f64 / count as f64,
            }
        };
        self.sums.iter().map(bin).collect()
    }

    /// The mean gap between a bin's confidence and its accuracy, weighted by its count. With no samples it is NaN.
    pub fn calibration_error(&self) -> f64 {
        let gaps: u128 = self
            .sums
            .iter()
            .map(|&[_, positives, units]| units.abs_diff(positives * UNITS as u128))
            .sum();
        gaps as f64
            / UNITS
            / self.sums.iter().map(|[negatives, positives, _]| negatives + positives).sum::<u128>()
                as f64
    }

    #[doc(hidden)]
    pub fn state(&self) -> &[[u128; 3]] {
        &self.sums
    }

    #[doc(hidden)]
    pub fn restore(&mut self, more: &[[u128; 3]]) -> Result<()> {
        if more.len() != self.sums.len() {
            return Err(Error::invalid(
                OP,
                format!("it has {} bins, not {}", self.sums.len(), more.len()),
            ));
        }
        let add = |samples: i64, &[negatives, positives, units]: &[u128; 3]| {
            let count = i64::try_from(negatives.checked_add(positives)?).ok()?;
            samples.checked_add(count).filter(|_| units <= count as u128 * UNITS as u128)
        };
        if self.sums.iter().chain(more).try_fold(0, add).is_none() {
            return Err(Error::invalid(
                OP,
                "the counts are damaged, or add up to more than an i64 holds",
            ));
        }
        self.sums
            .as_flattened_mut()
            .iter_mut()
            .zip(more.as_flattened())
            .for_each(|(sum, term)| *sum += term);
        Ok(())
    }
}
