//! The output that samples are added to.

use super::Weight;
use crate::ViewMut;
use crate::cpu::{in_pool, slice_mut, thread_count};
use rayon::prelude::*;

/// The bits of an output's cells, or of some of them.
pub(crate) enum Table<'a> {
    Narrow(&'a mut [u32]),
    Wide(&'a mut [u64]),
}

impl<'a> Table<'a> {
    /// The cells of a contiguous CPU tensor of `i32` or `i64`.
    pub fn of(out: ViewMut<'a>) -> Self {
        assert!(out.device().is_cpu() && out.is_contiguous() && out.dtype().size() >= 4);
        // SAFETY: as asserted; the view is an exclusive borrow for `'a`, and is given up here.
        unsafe {
            match out.dtype().size() {
                4 => Self::Narrow(slice_mut(out.address, out.len())),
                _ => Self::Wide(slice_mut(out.address, out.len())),
            }
        }
    }

    /// As [`of`](Self::of), and sets them to zero.
    pub fn cleared(out: ViewMut<'a>) -> Self {
        const CLEAR_GRAIN: usize = 1 << 18;
        let mut table = Self::of(out);
        table.for_each_part(CLEAR_GRAIN, |_, part| match part {
            Table::Narrow(cells) => cells.fill(0),
            Table::Wide(cells) => cells.fill(0),
        });
        table
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Narrow(cells) => cells.len(),
            Self::Wide(cells) => cells.len(),
        }
    }

    pub(super) fn parts(&mut self, size: usize) -> Vec<Table<'_>> {
        match self {
            Self::Narrow(cells) => cells.chunks_mut(size).map(Table::Narrow).collect(),
            Self::Wide(cells) => cells.chunks_mut(size).map(Table::Wide).collect(),
        }
    }

    /// Visits parts of `size` cells, with the number of each one's first, in parallel if many.
    pub(super) fn for_each_part(&mut self, size: usize, visit: impl Fn(usize, Table<'_>) + Sync) {
        let parts = self.parts(size).into_iter().enumerate();
        let visit = |(number, part)| visit(number * size, part);
        if parts.len() <= 2 || thread_count() == 1 {
            parts.for_each(visit);
        } else {
            in_pool(|| parts.collect::<Vec<_>>().into_par_iter().for_each(visit));
        }
    }

    /// Adds each sum to its cell, if there is such a cell.
    #[inline]
    pub fn add<W: Weight>(&mut self, sums: impl Iterator<Item = (usize, W::Sum)>) {
        match self {
            Self::Narrow(cells) => sums.for_each(|(cell, sum)| {
                if let Some(bits) = cells.get_mut(cell) {
                    *bits = W::add_to_bits((*bits).into(), sum) as u32;
                }
            }),
            Self::Wide(cells) => sums.for_each(|(cell, sum)| {
                if let Some(bits) = cells.get_mut(cell) {
                    *bits = W::add_to_bits(*bits, sum);
                }
            }),
        }
    }
}
