//! Counting into cells, as histograms and confusion matrices do: first in a block's shared memory,
//! then into the output.

mod held;
pub mod located;
pub mod merge;
mod packed;
pub mod paged;
mod replicated;
pub mod survey;
pub mod weights;

pub use held::HeldPlan;
pub use packed::{Packed, PackedPlan};
pub use replicated::{Replicated, ReplicatedPlan};
use twinops_device::{Addend, Global, Shared, thread, warp};

/// What is added to a cell: a count (`u32`) or an int weight (`u64`).
pub trait Amount: Addend {
    /// The bits of the same amount in an output's cell.
    fn widen(self) -> u64;
}

impl Amount for u32 {
    #[inline]
    fn widen(self) -> u64 {
        self.into()
    }
}

impl Amount for u64 {
    #[inline]
    fn widen(self) -> u64 {
        self
    }
}

/// A contiguous output of `i64` or `i32` cells.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cells {
    pub first: Global<u8>,
    /// 8 or 4.
    pub size: u32,
}

impl Cells {
    /// Adds atomically. Ints wrap, so a negative amount is its two's complement.
    ///
    /// # Safety
    /// The cell must exist.
    #[inline]
    #[track_caller]
    pub unsafe fn add<A: Amount>(self, cell: u64, amount: A) {
        let (place, bits) = (self.first.add(cell * self.size as u64), amount.widen());
        // SAFETY: the caller's contract.
        unsafe {
            match self.size {
                8 => place.cast().atomic_add(bits),
                _ => place.cast().atomic_add(bits as u32),
            }
        }
    }
}

/// A thread's latest amounts, while they all go to one cell. Sorted data and masks would otherwise
/// send a flood of atomics to one address.
#[derive(Clone, Copy, Default)]
pub struct Run<Cell, A> {
    cell: Cell,
    amount: A,
}

impl<Cell: Copy + PartialEq, A: Amount> Run<Cell, A> {
    /// Adds to the run, or starts a new one and returns the old.
    #[inline]
    pub fn push(&mut self, cell: Cell, amount: A) -> Option<(Cell, A)> {
        if cell == self.cell {
            self.amount = self.amount.plus(amount);
            return None;
        }
        core::mem::replace(self, Self { cell, amount }).end()
    }

    /// What has not been returned yet.
    #[inline]
    pub fn end(self) -> Option<(Cell, A)> {
        (self.amount.widen() != 0).then_some((self.cell, self.amount))
    }
}

impl Run<u32, u32> {
    /// [`end`](Self::end), but if the whole warp's runs have one cell, its first lane gets them all.
    ///
    /// # Safety
    /// The whole warp must call it, in a block of whole warps.
    #[inline]
    pub unsafe fn end_in_warp(mut self) -> Option<(u32, u32)> {
        // SAFETY: the caller's contract, and the branch is the same for every lane.
        unsafe {
            if warp::warp_match_all(u32::MAX, self.cell).is_some() {
                let total = warp::reduce(self.amount, u32::wrapping_add);
                self.amount = if warp::lane_id_1d() == 0 { total } else { 0 };
            }
        }
        self.end()
    }
}

/// Zeroes the start of shared memory, and waits until all of it is.
///
/// # Safety
/// The whole block must call it, and have `bytes`, rounded up to 16, of shared memory.
#[inline]
pub(crate) unsafe fn clear_shared(bytes: u32) {
    // SAFETY: the caller's contract.
    unsafe {
        for vector in thread::block_stride(bytes.div_ceil(16)) {
            Shared::base().add(vector).store([0u32; 4]);
        }
        thread::sync_threads();
    }
}
