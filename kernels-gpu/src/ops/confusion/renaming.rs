//! Labels and predictions that a table renames as they are read.
//!
//! The kernels that do so are instances of their own, so that the others pay nothing for it.

use super::classes::Classes;
use twinops_device::Global;

/// What each value of one operand stands for: a row or column of the matrix, the matrix's side for a
/// label that is ignored, or the number after that for a stray.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Renaming {
    /// The address of a `u32` for each of `len` values from `first` on, and of one for all others.
    pub table: u64,
    pub first: u64,
    pub len: u32,
    /// What `lone` stands for, which is one value that may lie far from the table's.
    pub of_lone: u32,
    pub lone: u64,
}

impl Renaming {
    /// `value` is as [`label_value`](super::classes::label_value) gives it, and `entry` reads the table.
    #[inline(always)]
    pub fn apply(&self, value: u64, entry: impl FnOnce(u32) -> u32) -> u32 {
        let listed = entry(value.wrapping_sub(self.first).min(self.len.into()) as u32);
        if value == self.lone { self.of_lone } else { listed }
    }

    /// # Safety
    /// The table must be on the device.
    #[inline(always)]
    pub unsafe fn on_device(&self, value: u64) -> u32 {
        // SAFETY: the caller's contract, and the index is at most `len`.
        self.apply(value, |index| unsafe { Global::<u32>::new(self.table).add(index).load() })
    }
}

/// The classes that renamed samples are judged by, in a matrix of that side.
#[inline]
pub fn renamed_classes(side: u32) -> Classes {
    Classes::new(side, Some(side.into()))
}

/// A label and a prediction, renamed if `RENAMES`.
///
/// # Safety
/// With `RENAMES`, both tables must be on the device.
#[inline(always)]
pub unsafe fn renamed<const RENAMES: bool>(by: &[Renaming; 2], values: [u64; 2]) -> [u64; 2] {
    if !RENAMES {
        return values;
    }
    // SAFETY: the caller's contract.
    [0, 1].map(|k| unsafe { by[k].on_device(values[k]) }.into())
}
