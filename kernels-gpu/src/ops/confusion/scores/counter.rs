//! What the kernels for scores share: judging a label, and counting it with its prediction.

use crate::dtype::DType;
use crate::ops::confusion::classes::Classes;
use crate::ops::confusion::diagonal::Diagonal;
use crate::ops::confusion::renaming::Renaming;
use crate::ops::confusion::samples::Placed;
use crate::tally::{Cells, ReplicatedPlan, Run};
use twinops_device::alarm::Alarm;

/// [`Classes::judge`] on a label's own bits, which spares a branch on its dtype and the 64-bit
/// comparisons. An ignored label's row is the number of classes, and a stray's is the one after.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Labels {
    pub size: u32,
    /// Where a byte is cut off, which makes every true `bool` 1.
    ceiling: u32,
    /// The lowest bits that are no class.
    limit: u32,
    stray_row: u32,
    /// With nothing to ignore, these are a stray's.
    ignored: [u32; 2],
    ignored_row: u32,
}

impl Labels {
    /// Float labels are to be given to [`Counter::row`] as their `label_value`s.
    pub fn new(dtype: DType, classes: Classes) -> Self {
        let size = dtype.size() as u32;
        let dtype = if dtype.is_float() { DType::I64 } else { dtype };
        let all_bits = u64::MAX >> (64 - 8 * dtype.size());
        let largest = all_bits >> u32::from(dtype.is_signed_int());
        let ignored = classes.ignored().map_or(u32::MAX.into(), |label| label & all_bits);
        Self {
            size,
            ceiling: if dtype == DType::Bool { 1 } else { u32::MAX },
            limit: largest.saturating_add(1).min(classes.count.into()) as u32,
            stray_row: classes.count + 1,
            ignored: [ignored as u32, (ignored >> 32) as u32],
            ignored_row: classes.count + u32::from(classes.ignored().is_none()),
        }
    }

    /// `bits` has zeros above the label. A constant `size` leaves out what it does not need.
    #[inline]
    fn row(&self, bits: u64, size: Option<usize>) -> u32 {
        let may_be = |bytes| size.is_none_or(|size| size == bytes);
        let low = if may_be(1) { self.ceiling.min(bits as u32) } else { bits as u32 };
        let high = (bits >> 32) as u32;
        let row = if (low < self.limit) & (high == 0) { low } else { self.stray_row };
        let is_ignored = (low == self.ignored[0]) & (!may_be(8) | (high == self.ignored[1]));
        if is_ignored { self.ignored_row } else { row }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matrix {
    pub matrix: Cells,
    /// Raised by a stray label.
    pub alarm: Alarm,
    pub labels: Labels,
    /// Of the scores.
    pub classes: u32,
    pub plan: ReplicatedPlan,
    /// Whether the plan's cells are the whole matrix, or else the start of its diagonal.
    pub holds_matrix: bool,
    pub renamed: Renamed,
}

/// For the kernels that rename. Their matrix need not have a column for each class of the scores.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Renamed {
    /// Of the labels and the predictions.
    pub renamings: [Renaming; 2],
    /// The labels' sign bit, or 0 if they have none.
    pub sign: u64,
    /// The matrix's rows.
    pub side: u32,
}

/// One thread's way to the totals. With `SUBTRACTS`, it takes samples out and raises no alarm.
pub struct Counter<'a, const RENAMES: bool, const SUBTRACTS: bool = false> {
    totals: &'a Matrix,
    tally: Diagonal<u32>,
    run: Run<u64, u32>,
    last_row: u32,
}

impl Matrix {
    /// The number of rows, which is also the row of a sample that does not count.
    #[inline]
    pub fn side<const RENAMES: bool>(&self) -> u32 {
        if RENAMES { self.renamed.side } else { self.classes }
    }
}

impl<'a, const RENAMES: bool, const SUBTRACTS: bool> Counter<'a, RENAMES, SUBTRACTS> {
    /// # Safety
    /// The whole block must call it, and leave the plan's shared memory to it. The matrix must have
    /// an int for each pair of classes, and the alarm be valid. With `RENAMES`, the tables must be on
    /// the device.
    #[inline]
    pub unsafe fn begin(totals: &'a Matrix) -> Self {
        // SAFETY: the caller's contract.
        let tally = unsafe { Diagonal::begin(totals.plan, totals.side::<RENAMES>()) };
        Self { totals, tally, run: Run::default(), last_row: 0 }
    }

    /// The row of a label of `size` bytes, if that is a constant. One that does not count has a row
    /// past the matrix's.
    #[inline]
    pub fn row(&mut self, bits: u64, size: Option<usize>) -> u32 {
        let Matrix { labels, renamed: Renamed { renamings, sign, .. }, .. } = self.totals;
        let row = if RENAMES {
            let bits = if labels.ceiling == 1 { bits.min(1) } else { bits };
            // SAFETY: `begin`'s contract.
            unsafe { renamings[0].on_device((bits ^ sign).wrapping_sub(*sign)) }
        } else {
            labels.row(bits, size)
        };
        self.last_row = self.last_row.max(row);
        row
    }

    /// The column of a prediction. A stray has one past the matrix's.
    #[inline]
    pub fn column(&self, prediction: u64) -> u64 {
        if !RENAMES {
            return prediction;
        }
        // SAFETY: `begin`'s contract.
        unsafe { self.totals.renamed.renamings[1].on_device(prediction) }.into()
    }

    #[inline]
    unsafe fn emit(matrix: Cells, cell: u64, count: u32) {
        let amount = if SUBTRACTS { u64::from(count).wrapping_neg() } else { count.into() };
        // SAFETY: the caller's cell is in the matrix.
        unsafe { matrix.add(cell, amount) }
    }

    /// # Safety
    /// As for [`add_cells`](Self::add_cells), with the [`column`](Self::column) of each argmax.
    #[inline]
    pub unsafe fn add<const N: usize>(&mut self, rows: [u32; N], argmaxes: [u32; N]) {
        let columns = core::array::from_fn(|i| self.column(argmaxes[i].into()) as u32);
        // SAFETY: the caller's contract.
        unsafe { self.add_cells(rows, columns) }
    }

    /// # Safety
    /// Each row must come from [`row`](Self::row) or be the matrix's side, and each column be the matrix's.
    #[inline]
    pub unsafe fn add_cells<const N: usize>(&mut self, rows: [u32; N], columns: [u32; N]) {
        let Matrix { matrix, plan, holds_matrix, .. } = *self.totals;
        let side = self.totals.side::<RENAMES>();
        // SAFETY: the caller's contract. A row past the last leads to the spare cell.
        unsafe {
            if holds_matrix {
                let cell = |i: usize| (rows[i] * side + columns[i]).min(plan.cells);
                (0..N).for_each(|i| self.tally.held.add(cell(i), 1));
            } else {
                (0..N).for_each(|i| {
                    let placed = Placed { row: rows[i], column: columns[i], weight: 1 };
                    self.tally
                        .add(placed, &mut self.run, |cell, count| Self::emit(matrix, cell, count));
                });
            }
        }
    }

    /// # Safety
    /// The whole block must call it.
    #[inline]
    pub unsafe fn finish(self) {
        let Matrix { matrix, alarm, holds_matrix, .. } = *self.totals;
        // SAFETY: the caller's contract, and `begin`'s.
        unsafe {
            if self.last_row > self.totals.side::<RENAMES>() && !SUBTRACTS {
                alarm.raise();
            }
            if holds_matrix {
                self.tally.held.finish(|cell, count| Self::emit(matrix, cell.into(), count));
            } else {
                self.tally.finish(self.run, |cell, count| Self::emit(matrix, cell, count));
            }
        }
    }
}
