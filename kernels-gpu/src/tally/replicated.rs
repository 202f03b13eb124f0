//! Cells in shared memory, each in up to 32 copies. A lane uses the copy in its own bank, so with
//! all 32 no two lanes conflict, whatever the data.

use super::{Amount, clear_shared};
use twinops_device::{Shared, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ReplicatedPlan {
    pub cells: u32,
    /// A power of two, at most 32.
    pub copies: u32,
}

impl ReplicatedPlan {
    /// There is a spare cell after the last, so that a sample that does not count needs no branch.
    pub fn shared_bytes(self, cell_size: usize) -> usize {
        ((self.cells as usize + 1) * self.copies as usize * cell_size).next_multiple_of(16)
    }
}

/// `u32` cells cannot overflow, since a launch has fewer than 2^31 elements.
#[derive(Clone, Copy)]
pub struct Replicated<A> {
    plan: ReplicatedPlan,
    /// This lane's copy of cell 0, and the bytes from there to the next cell's.
    mine: Shared<A>,
    pitch: u32,
}

impl<A: Amount> Replicated<A> {
    /// # Safety
    /// The whole block must call it, and have the plan's shared memory.
    #[inline]
    pub unsafe fn begin(plan: ReplicatedPlan) -> Self {
        let pitch = plan.copies * size_of::<A>() as u32;
        // SAFETY: the caller's contract.
        unsafe { clear_shared((plan.cells + 1) * pitch) };
        Self { plan, mine: Shared::base().add(thread::thread_idx_x() & (plan.copies - 1)), pitch }
    }

    /// The number of cells, which is also that of the spare.
    #[inline]
    pub fn cells(self) -> u32 {
        self.plan.cells
    }

    /// # Safety
    /// `cell` must be one of the plan's, or the spare.
    #[inline]
    #[track_caller]
    pub unsafe fn add(self, cell: u32, amount: A) {
        // SAFETY: the caller's contract.
        unsafe { self.mine.byte_add(cell * self.pitch).atomic_add(amount) }
    }

    /// [`add`](Self::add), where `cell` is often the spare. Only 32-bit atomics are cheap enough to
    /// waste on that.
    ///
    /// # Safety
    /// As for [`add`](Self::add).
    #[inline]
    #[track_caller]
    pub unsafe fn add_or_spare(self, cell: u32, amount: A) {
        if size_of::<A>() == size_of::<u32>() || cell != self.plan.cells {
            // SAFETY: the caller's contract.
            unsafe { self.add(cell, amount) };
        }
    }

    /// Calls `emit`, on one thread or another, with each cell that is not zero.
    ///
    /// # Safety
    /// The whole block must call it.
    #[inline]
    pub unsafe fn finish(self, emit: impl Fn(u32, A)) {
        let ReplicatedPlan { cells, copies } = self.plan;
        // SAFETY: the caller's contract.
        unsafe { thread::sync_threads() };
        for cell in thread::block_stride(cells) {
            // Each lane starts at a different copy, and so in a different bank.
            let copy =
                |k: u32| Shared::<A>::base().add(cell * copies + ((cell + k) & (copies - 1)));
            // SAFETY: the copies lie within what `begin` cleared.
            let total = (0..copies).fold(A::zeroed(), |sum, k| sum.plus(unsafe { copy(k).load() }));
            if total.widen() != 0 {
                emit(cell, total);
            }
        }
    }
}
