//! Counting into a matrix that is too large for shared memory.

use super::samples::Placed;
use crate::tally::{Amount, Replicated, ReplicatedPlan, Run};

/// Keeps as much of the diagonal in shared memory as the plan has cells for. That is where a useful
/// model's samples crowd; the others are spread thinly enough for atomics on the output.
///
/// With `ROWS`, the plan's cells are the whole diagonal and then the matrix's first rows, so that
/// speed falls gradually as the matrix outgrows shared memory.
#[derive(Clone, Copy)]
pub struct Diagonal<A, const ROWS: bool = false> {
    pub held: Replicated<A>,
    classes: u32,
}

impl<A: Amount, const ROWS: bool> Diagonal<A, ROWS> {
    /// # Safety
    /// As for [`Replicated::begin`]. With `ROWS`, the plan must have fewer cells than the matrix.
    #[inline]
    pub unsafe fn begin(plan: ReplicatedPlan, classes: u32) -> Self {
        // SAFETY: the caller's contract.
        let held = unsafe { Replicated::begin(plan) };
        Self { held, classes }
    }

    #[inline]
    fn cell(self, row: u32, column: u32) -> u64 {
        row as u64 * self.classes as u64 + column as u64
    }

    /// Takes a sample, through the thread's `run`. `emit` adds to a cell of the output.
    #[inline]
    pub fn add(self, placed: Placed<A>, run: &mut Run<u64, A>, emit: impl Fn(u64, A)) {
        let Placed { row, column, weight } = placed;
        let slot = if ROWS && row != column { (row + 1) * self.classes + column } else { row };
        let is_held = (ROWS | (row == column)) & (slot < self.held.cells());
        // SAFETY: the cell is one of the plan's, or the spare.
        unsafe { self.held.add_or_spare(if is_held { slot } else { self.held.cells() }, weight) };
        if (row < self.classes) & !is_held
            && let Some((cell, total)) = run.push(self.cell(row, column), weight)
        {
            emit(cell, total);
        }
    }

    /// Emits all that has not been yet.
    ///
    /// # Safety
    /// The whole block must call it.
    #[inline]
    pub unsafe fn finish(self, run: Run<u64, A>, emit: impl Fn(u64, A)) {
        run.end().into_iter().for_each(|(cell, total)| emit(cell, total));
        let cell = |slot: u32| match slot.checked_sub(self.classes) {
            Some(cell) if ROWS => cell.into(),
            _ => self.cell(slot, slot),
        };
        // SAFETY: the caller's contract.
        unsafe { self.held.finish(|slot, total| emit(cell(slot), total)) };
    }
}
