//! The passes over a classifier's scores and their [slots](twinops_kernels::ops::classifier). Each says
//! whether it met a bad one, and leaves the explanation to its caller.

mod cpu;
mod gpu;

use crate::common::sort::sort;
use crate::common::tally::located::{Input, Samples};
use crate::layout::axes::Split;
use crate::{DType, Result, Tensor, ViewMut};
use twinops_kernels::ops::classifier::Types;
use twinops_kernels::ops::classifier::exact::{Keying, Lists, Sums};
use twinops_kernels::ops::classifier::grid::Grid;
use twinops_kernels::ops::classifier::reliability::Bins;

/// Scores, and ints or bools of the same shape on the same device.
#[derive(Clone, Copy)]
pub(crate) struct Slotted<'a> {
    pub op: &'static str,
    pub scores: &'a Tensor,
    pub slots: &'a Tensor,
    pub classes: usize,
}

/// The keys of the positives in rising order, and then those of the negatives.
pub(crate) struct Sorted {
    pub lists: Lists,
    pub keys: Tensor,
}

/// Those that tell the classes apart.
fn class_bits(classes: usize) -> u32 {
    classes.next_power_of_two().ilog2()
}

impl<'a> Slotted<'a> {
    fn types(self) -> Types {
        Types { scores: self.scores.dtype(), slots: self.slots.dtype() }
    }

    fn samples(self, cells: usize) -> Result<Samples<'a>> {
        let split = Split::new(self.op, self.scores.shape(), None)?;
        Ok(Samples::new(&split, [self.scores, self.slots].map(Input::Elements), None, cells))
    }

    /// Adds the good ones to a contiguous table of the [`Grid`], and says whether all were. With `is_checked`
    /// they are known to be, and nothing waits.
    pub fn count(self, table: ViewMut<'_>, is_checked: bool) -> Result<bool> {
        let (grid, samples) = (
            Grid { types: self.types(), classes: self.classes as u32 },
            self.samples(table.len())?,
        );
        match self.scores.device().gpu() {
            Some(gpu) => gpu::count(gpu, grid, &samples, table, is_checked),
            None => cpu::count(grid, &samples, table),
        }
    }

    /// The words of each of the [`Bins`], for one class.
    pub fn reliability(self, bins: usize) -> Result<Option<Vec<u64>>> {
        let bins = Bins { types: self.types(), count: bins as u32 };
        match self.scores.device().gpu() {
            Some(gpu) => gpu::reliability(gpu, self, bins),
            None => Ok(cpu::reliability(self, bins)),
        }
    }

    /// There are up to 2^31 scores, equally many of each class. With several classes they have at most 32 bits.
    pub fn sorted(self) -> Result<Option<Sorted>> {
        let Self { op, scores, classes, .. } = self;
        let bits = 8 * scores.dtype().size() as u32 + class_bits(classes);
        let dtype = if bits <= 32 { DType::U32 } else { DType::U64 };
        let keying =
            Keying { types: self.types(), classes: classes as u32, size: dtype.size() as u32 };
        let mut keys = Tensor::unfilled(op, scores.device(), dtype, &[scores.len()])?;
        let positives = match scores.device().gpu() {
            _ if scores.is_empty() => Some(0),
            Some(gpu) => gpu::split(gpu, self, keying, &mut keys)?,
            None => cpu::split(self, keying, &mut keys),
        };
        let Some(positives) = positives else { return Ok(None) };
        for list in [0..positives, positives..keys.len()] {
            sort(op, keys.view_mut().slice(0, list, 1)?, 0..bits)?;
        }
        let lists =
            Lists { keying, positives: positives as u32, samples: (scores.len() / classes) as u32 };
        Ok(Some(Sorted { lists, keys }))
    }
}

impl Sorted {
    /// Of each class.
    pub fn sums(&self, op: &'static str) -> Result<Vec<Sums>> {
        match self.keys.device().gpu() {
            Some(gpu) => gpu::sums(gpu, op, self),
            None => Ok(cpu::sums(self)),
        }
    }
}

/// For each row of `scores`, the `i32` number of classes that come before its label, or of all classes if it
/// is bad. The labels are ints or bools of one axis.
pub(crate) fn ranks(op: &'static str, labels: &Tensor, scores: &Tensor) -> Result<Tensor> {
    let mut ranks = Tensor::unfilled(op, scores.device(), DType::I32, labels.shape())?;
    let types = Types { scores: scores.dtype(), slots: labels.dtype() };
    match scores.device().gpu() {
        _ if labels.is_empty() => {}
        Some(gpu) => gpu::ranks(gpu, types, labels, scores, &mut ranks)?,
        None => cpu::ranks(types, labels, scores, &mut ranks),
    }
    Ok(ranks)
}
