//! Curves and areas of batch after batch, in a table of fixed size.

use super::areas::{Areas, Curve, Step};
use super::batch::Batch;
use crate::common::code_table::{CodeTable, SparseCounts};
use crate::common::totals::{Resident, add_cells};
use crate::{Average, DType, Device, Error, Result, Tensor};
use std::sync::{Mutex, OnceLock, PoisonError};
use twinops_kernels::dtype::float_value;
use twinops_kernels::keys::{KeyRange, Order};
use twinops_kernels::ops::classifier::grid;

const OP: &str = "CurveAccumulator";
/// A binary batch of this many is counted apart and then added, which is quicker than checking it first.
const COUNTED_APART: usize = 1 << 14;

/// The ROC and precision-recall curves of all its batches, which are as for [`areas`](crate::areas). Nothing
/// depends on their order or split, or on the device.
///
/// Scores of up to 16 bits are counted exactly, in 1 MB for each class. Wider ones are counted on a fine grid,
/// in 4 MB for each class, and each [`Area`](crate::Area) then has guaranteed bounds.
///
/// ```
/// use twinops::{Average, CurveAccumulator, Device, View};
///
/// let mut seen = CurveAccumulator::new(&Device::cpu());
/// seen.update(View::from_slice(&[0, 1], &[2])?, View::from_slice(&[0.1, 0.35], &[2])?)?;
/// seen.update(View::from_slice(&[0, 1], &[2])?, View::from_slice(&[0.4, 0.8], &[2])?)?;
/// let area = seen.areas(Average::Macro)?.roc_auc;
/// assert_eq!((area.lower, area.upper), (0.75, 0.75));
/// # Ok::<(), twinops::Error>(())
/// ```
#[derive(Debug)]
pub struct CurveAccumulator(CodeTable);

fn width(dtype: DType) -> usize {
    2 * grid::codes(dtype) as usize
}

impl CurveAccumulator {
    /// Its first batch fixes the number of classes and the scores' dtype.
    pub fn new(device: &Device) -> Self {
        Self(CodeTable::new(OP, "classes", device))
    }

    /// Counts a batch that is on its device or on the CPU. It waits for the device.
    ///
    /// # Errors
    /// As for [`areas`](crate::areas), and for other classes or another dtype than before. Such a batch counts nothing.
    pub fn update(&mut self, labels: impl AsRef<Tensor>, scores: impl AsRef<Tensor>) -> Result<()> {
        let (labels, scores) = (
            Resident::on(OP, &self.0.device, labels.as_ref())?,
            Resident::on(OP, &self.0.device, scores.as_ref())?,
        );
        let batch = Batch::new(OP, &labels, &scores)?;
        let (classes, device) = (batch.classes(), scores.device());
        let shape = [classes, width(scores.dtype())];
        let is_apart = classes == 1
            && scores.len() >= if device.is_cpu() { 4 * shape[1] } else { COUNTED_APART };
        self.0.add(scores.dtype(), shape, |totals| {
            totals.add(scores.len(), |table, is_partial| {
                if is_apart {
                    let mut counts = Tensor::zeroed(OP, device, DType::I64, &shape)?;
                    let are_good = batch
                        .slotted(0..1, false, |slotted| slotted.count(counts.view_mut(), false))?;
                    return if are_good { add_cells(table, &counts) } else { Err(batch.refusal()) };
                }
                batch.check()?;
                batch.slotted(0..classes, false, |slotted| {
                    *is_partial = true;
                    slotted.count(table, true).map(drop)
                })
            })
        })
    }

    /// Adds the counts of another, from any device.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their classes or dtypes differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&other.0)
    }

    /// Sets the counts to zero. The classes and the dtype stay.
    ///
    /// # Errors
    /// If the device fails.
    pub fn reset(&mut self) -> Result<()> {
        self.0.reset()
    }

    /// The counts of these classes together.
    fn pooled(&self, classes: std::ops::Range<usize>) -> Result<Vec<i64>> {
        let sums = Mutex::new(vec![0; width(self.0.dtype_to_read()?)]);
        self.0.map_rows(classes, |_, counts| {
            let mut sums = sums.lock().unwrap_or_else(PoisonError::into_inner);
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        })?;
        Ok(sums.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The mean areas of the classes.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] before the first batch, as for every read.
    pub fn areas(&self, average: Average) -> Result<Areas> {
        match average {
            Average::Micro => {
                Ok(Areas::of(steps(self.0.dtype_to_read()?, &self.pooled(0..self.0.rows())?)))
            }
            _ => Ok(Areas::average(&self.class_areas()?, average == Average::Weighted)),
        }
    }

    /// The areas of each class.
    pub fn class_areas(&self) -> Result<Vec<Areas>> {
        let dtype = self.0.dtype_to_read()?;
        self.0.map_rows(0..self.0.rows(), |_, counts| Areas::of(steps(dtype, counts)))
    }

    /// The scores that each sample has, or 0 before the first batch.
    pub fn columns(&self) -> usize {
        self.0.rows()
    }

    /// The curve of one column of the scores, or with `None` of all pooled. Binary scores have only the
    /// column 0, which is the positive's. Every point is on the exact curve.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if there is no such column.
    pub fn curve(&self, class: Option<usize>) -> Result<Curve> {
        let (dtype, classes) = (self.0.dtype_to_read()?, self.0.rows());
        if let Some(class) = class.filter(|&class| class >= classes) {
            return Err(Error::invalid(
                OP,
                format!("there is no column {class} among its {classes}"),
            ));
        }
        Ok(Curve::of(steps(
            dtype,
            &self.pooled(class.map_or(0..classes, |class| class..class + 1))?,
        )))
    }

    #[doc(hidden)]
    pub fn state(&self) -> Result<Option<SparseCounts>> {
        self.0.sparse()
    }

    #[doc(hidden)]
    pub fn restore(&mut self, state: &SparseCounts) -> Result<()> {
        self.0.add_sparse(state, width(state.dtype))
    }
}

/// For each code of a wide dtype, and one more, the least key that reaches it.
fn least_keys(dtype: DType) -> &'static [u128] {
    static TABLES: [OnceLock<Vec<u128>>; 16] = [const { OnceLock::new() }; 16];
    TABLES[dtype as usize].get_or_init(|| {
        let (numbers, order) = (KeyRange::numbers(dtype), Order::of(dtype));
        let least = |code: u32| {
            let (mut low, mut high) = (u128::from(numbers.least), u128::from(numbers.greatest) + 1);
            while low < high {
                let middle = (low + high) / 2;
                (low, high) = if grid::code(dtype, order.bits(middle as u64)) < code {
                    (middle + 1, high)
                } else {
                    (low, middle)
                };
            }
            low
        };
        (0..=grid::codes(dtype)).map(least).collect()
    })
}

/// One class's counts, from the highest score down.
fn steps(dtype: DType, counts: &[i64]) -> impl Iterator<Item = Step> {
    let least_keys = (dtype.size() > 2).then(|| least_keys(dtype));
    let counted =
        counts.as_chunks().0.iter().enumerate().rev().filter(|(_, pair)| **pair != [0, 0]);
    counted.map(move |(code, &[negatives, positives])| {
        let (key, are_tied) = least_keys.map_or((code as u64, true), |keys| {
            (keys[code] as u64, keys[code + 1] - keys[code] == 1 || code == grid::ZERO as usize)
        });
        // Adding 0 makes -0 into 0.
        let threshold = float_value(dtype, Order::of(dtype).bits(key)) + 0.0;
        Step { threshold, positives: positives as u64, negatives: negatives as u64, are_tied }
    })
}
