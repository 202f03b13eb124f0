//! Curves and areas of scores that are all at hand, by sorting them.

use super::areas::{Area, Areas, Curve, Step};
use super::batch::Batch;
use crate::common::sort::MOST_KEYS;
use crate::cpu::pieces;
use crate::ops::classifier::Sorted;
use crate::{Average, DType, Error, Result, Tensor, astype};
use std::ops::Range;
use twinops_kernels::dtype::float_value;
use twinops_kernels::keys::Order;

/// Classes are sorted together up to this many scores.
const SCORES_AT_ONCE: usize = 1 << 26;

/// The exact ROC-AUC and average precision of a classifier, as scikit-learn gives them. Only the order of the
/// scores matters, so they may be logits or probabilities, of any dtype.
///
/// | Labels | Scores | Task |
/// |---|---|---|
/// | `[n]`, 0 or 1 | `[n]` | binary |
/// | `[n]`, classes from 0 | `[n, classes]` | each class against the rest |
/// | `[n, classes]`, 0 or 1 | `[n, classes]` | multi-label |
///
/// ```
/// use twinops::{Average, View, areas};
///
/// let (labels, scores) = (View::from_slice(&[0, 1, 0, 1, 1], &[5])?, View::from_slice(&[40, 41, 42, 43, 44], &[5])?);
/// assert_eq!(areas(&labels, &scores, Average::Macro)?.roc_auc.value, 5.0 / 6.0);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::ShapeMismatch`], and [`Error::InvalidArgument`] for another label, a NaN, or more than 2^31 scores
/// of one class. A micro average makes all scores one class.
pub fn areas(
    labels: impl AsRef<Tensor>,
    scores: impl AsRef<Tensor>,
    average: Average,
) -> Result<Areas> {
    let batch = checked("areas", labels.as_ref(), scores.as_ref())?;
    match average {
        Average::Micro => Ok(sweep(&batch, 0..batch.classes(), true)?[0]),
        _ => Ok(Areas::average(&of_each_class(&batch)?, average == Average::Weighted)),
    }
}

/// As [`areas`], for each class.
pub fn class_areas(labels: impl AsRef<Tensor>, scores: impl AsRef<Tensor>) -> Result<Vec<Areas>> {
    of_each_class(&checked("class_areas", labels.as_ref(), scores.as_ref())?)
}

/// The counts at every distinct score. The inputs are as for [`areas`], and several classes are pooled as for
/// a micro average.
pub fn curve(labels: impl AsRef<Tensor>, scores: impl AsRef<Tensor>) -> Result<Curve> {
    let batch = checked("curve", labels.as_ref(), scores.as_ref())?;
    let Sorted { lists, keys } = sorted(&batch, 0..batch.classes(), true)?;
    let (keys, dtype) = (astype(keys, DType::U64)?.to_vec::<u64>()?, batch.scores.dtype());
    let (mut positives, mut negatives) = keys.split_at(lists.positives as usize);
    Ok(Curve::of(std::iter::from_fn(|| {
        let &key = positives.last().max(negatives.last())?;
        let take = |list: &mut &[u64]| {
            let ties = list.iter().rev().take_while(|&&other| other == key).count();
            *list = &list[..list.len() - ties];
            ties as u64
        };
        let threshold = float_value(dtype, Order::of(dtype).bits(key));
        Some(Step {
            threshold,
            positives: take(&mut positives),
            negatives: take(&mut negatives),
            are_tied: true,
        })
    })))
}

/// With one class, the split finds what is bad.
fn checked<'a>(op: &'static str, labels: &'a Tensor, scores: &'a Tensor) -> Result<Batch<'a>> {
    let batch = Batch::new(op, labels, scores)?;
    check_len(&batch, 1)?;
    if batch.classes() > 1 {
        batch.check()?;
    }
    Ok(batch)
}

fn check_len(batch: &Batch<'_>, classes: usize) -> Result<()> {
    match batch.scores.shape()[0] * classes {
        ..=MOST_KEYS => Ok(()),
        len => Err(Error::invalid(
            batch.op,
            format!(
                "{len} scores of one class are past the limit of {MOST_KEYS}; use a CurveAccumulator"
            ),
        )),
    }
}

fn sorted(batch: &Batch<'_>, classes: Range<usize>, is_pooled: bool) -> Result<Sorted> {
    check_len(batch, classes.len())?;
    batch.slotted(classes, is_pooled, |slotted| slotted.sorted())?.ok_or_else(|| batch.refusal())
}

fn of_each_class(batch: &Batch<'_>) -> Result<Vec<Areas>> {
    // A key of 64 bits has no room for a class.
    let at_once = if batch.scores.dtype().size() == 8 {
        1
    } else {
        (SCORES_AT_ONCE / batch.scores.shape()[0].max(1)).max(1)
    };
    let parts = pieces(0..batch.classes(), at_once).map(|classes| sweep(batch, classes, false));
    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
}

fn sweep(batch: &Batch<'_>, classes: Range<usize>, is_pooled: bool) -> Result<Vec<Areas>> {
    let sorted = sorted(batch, classes, is_pooled)?;
    let of_class = |[positives, twice_wins, high, low]: [u64; 4]| {
        let (negatives, precisions) = (
            u64::from(sorted.lists.samples) - positives,
            (u128::from(high) << 32) + u128::from(low),
        );
        Areas {
            roc_auc: Area::exact(twice_wins as f64 / (2 * positives * negatives) as f64),
            average_precision: Area::exact(
                precisions as f64 / (u128::from(positives.max(1)) << 63) as f64,
            ),
            positives,
        }
    };
    Ok(sorted.sums(batch.op)?.into_iter().map(of_class).collect())
}
