//! More cells than shared memory has words: two 16-bit counters share a word, groups of blocks own
//! every n-th cell each, and what still does not fit goes straight to the output.

use super::{Cells, clear_shared};
use crate::walk::Share;
use core::array::from_fn;
use twinops_device::warp::{WARP_SIZE, lane_id_1d};
use twinops_device::{Global, Shared, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct PackedPlan {
    pub cells: u64,
    /// There are `2^group_bits` groups, and each reads all of the input. The grid must be a multiple.
    pub group_bits: u32,
    /// How many of a group's cells are in shared memory. Even.
    pub held: u32,
}

impl PackedPlan {
    /// The held slots are followed by a word for each lane, whose lower half also stands for the
    /// group's first cell.
    pub const EXTRA_SLOTS: u32 = 2 * WARP_SIZE;

    #[inline]
    pub fn shared_bytes(self) -> usize {
        (2 * (self.held + Self::EXTRA_SLOTS) as usize).next_multiple_of(16)
    }
}

#[derive(Clone, Copy)]
pub struct Packed {
    plan: PackedPlan,
    out: Cells,
    group: u32,
}

const FULL: u32 = u16::MAX as u32;
const TOP_BITS: u32 = 0x8000_8000;

impl Packed {
    /// # Safety
    /// The whole block must call it, and have the plan's shared memory. `out` must have the plan's
    /// cells, as ints.
    #[inline]
    pub unsafe fn begin(plan: PackedPlan, out: Cells) -> Self {
        // SAFETY: the caller's contract.
        unsafe { clear_shared(plan.shared_bytes() as u32) };
        Self { plan, out, group: thread::block_idx_x() & ((1 << plan.group_bits) - 1) }
    }

    /// The block's place in its group.
    #[inline]
    pub fn share(self) -> Share {
        let Share { block, blocks } = Share::of_grid();
        Share { block: block >> self.plan.group_bits, blocks: blocks >> self.plan.group_bits }
    }

    /// Whether this block's group counts the cell, or any other with these low bits.
    #[inline]
    pub fn owns(self, cell: u32) -> bool {
        cell & ((1 << self.plan.group_bits) - 1) == self.group
    }

    /// # Safety
    /// `cell` must be one of the plan's, and [owned](Self::owns).
    #[inline]
    pub unsafe fn add(self, cell: u32, count: u32) {
        let slot = cell >> self.plan.group_bits;
        // SAFETY: the caller's contract, and the slot is checked.
        unsafe {
            if slot >= self.plan.held || count > FULL {
                self.out.add(cell.into(), count);
            } else {
                self.add_held([slot], count);
            }
        }
    }

    /// The slot, or in place of the first this lane's own. Lanes that add to one word take turns,
    /// which would hurt on the zeros that make up half of a layer's activations.
    #[inline]
    pub fn uncrowded_slot(self, slot: u32) -> u32 {
        if slot == 0 { self.plan.held + 2 * lane_id_1d() } else { slot }
    }

    /// This lane's slot for what counts nowhere.
    #[inline]
    pub fn spare_slot(self) -> u32 {
        self.uncrowded_slot(0) + 1
    }

    /// Adds `count` to each slot. Counters are left to wrap: the one thread whose addition wraps a
    /// counter sees that in the old word and settles it in the output, so the result does not depend
    /// on timing.
    ///
    /// # Safety
    /// Each slot must be the spare, or held and one of the plan's cells, and `count` fit 16 bits.
    #[inline]
    pub unsafe fn add_held<const N: usize>(self, slots: [u32; N], count: u32) {
        let amounts = slots.map(|slot| count + slot % 2 * count * FULL);
        // SAFETY: the caller's contract.
        unsafe {
            let old: [u32; N] =
                from_fn(|i| Shared::<u32>::base().add(slots[i] / 2).fetch_add(amounts[i]));
            let carries = |i: usize| {
                (old[i] & amounts[i]) | (old[i] | amounts[i]) & !old[i].wrapping_add(amounts[i])
            };
            if (0..N).fold(0, |all, i| all | carries(i)) & TOP_BITS != 0 {
                core::hint::cold_path();
                let Self { plan: PackedPlan { cells, group_bits, held }, out, group } = self;
                (0..N).for_each(|i| {
                    settle_carries(
                        out.first,
                        cells,
                        group_bits,
                        held,
                        group,
                        out.size,
                        slots[i] & !1,
                        carries(i),
                    );
                });
            }
        }
    }

    /// Adds to the slot's cell in the output. An upper half may stand for none.
    #[inline]
    unsafe fn settle(self, slot: u32, amount: i64) {
        let is_private = slot >= self.plan.held;
        let cell =
            (if is_private { 0 } else { slot as u64 }) << self.plan.group_bits | self.group as u64;
        if amount != 0 && cell < self.plan.cells && !(is_private && slot % 2 == 1) {
            // SAFETY: `begin` was given an output with the plan's cells.
            unsafe { self.out.add(cell, amount as u64) };
        }
    }

    /// Adds the block's counters to the output.
    ///
    /// # Safety
    /// The whole block must call it.
    #[inline]
    pub unsafe fn finish(self) {
        // SAFETY: the caller's contract, and the words are those that `begin` cleared.
        unsafe {
            thread::sync_threads();
            for slot in thread::block_stride(self.plan.held + PackedPlan::EXTRA_SLOTS) {
                let word = Shared::<u32>::base().add(slot / 2).load();
                self.settle(slot, (word >> (slot % 2 * 16) & FULL).into());
            }
        }
    }
}

/// Settles the carries out of the word whose lower half is `slot`. It is rare, so it is a call, and
/// takes a [`Packed`] field by field because a struct would go through the stack.
#[inline(never)]
#[allow(clippy::too_many_arguments)]
unsafe fn settle_carries(
    first: Global<u8>,
    cells: u64,
    group_bits: u32,
    held: u32,
    group: u32,
    size: u32,
    slot: u32,
    carries: u32,
) {
    let tally =
        Packed { plan: PackedPlan { cells, group_bits, held }, out: Cells { first, size }, group };
    let (lower, upper) = (i64::from(carries >> 15 & 1), i64::from(carries >> 31));
    // SAFETY: the fields are those of a tally that has begun.
    unsafe {
        tally.settle(slot, lower << 16);
        // The lower half's carry went into the upper one, where it does not belong.
        tally.settle(slot + 1, (upper << 16) - lower);
    }
}
