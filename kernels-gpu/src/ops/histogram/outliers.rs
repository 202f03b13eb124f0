//! Counting the elements that have no bin, in the same pass as those that do.

use twinops_device::warp::{WARP_SIZE, lane_id_1d};
use twinops_device::{Global, Shared, opaque, thread};

/// The kinds of outlier.
// Pickled accumulators have their cells in this order.
pub const NAN: u32 = 0;
pub const OVER: u32 = 1;
pub const UNDER: u32 = 2;
/// Their number, which also stands for a value that is none of them.
pub const KINDS: u32 = 3;

/// The kind of a value, given the outer edges. NaN fails both comparisons.
#[inline(always)]
pub fn kind<R: PartialOrd>(value: R, first: R, last: R) -> u32 {
    u32::from(value >= first) | u32::from(value <= last) << 1
}

/// A block's counters: one of each kind for each lane, so that no data makes lanes take turns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OutlierTally {
    /// A count for each kind, or null if outliers are only skipped.
    pub totals: Global<u64>,
    /// Where in shared memory the counters start.
    pub offset: u32,
}

impl OutlierTally {
    /// A spare kind takes the elements that do have a bin, so that they need no branch.
    const COUNTERS: u32 = (KINDS + 1) * WARP_SIZE;
    pub const SHARED_BYTES: usize = Self::COUNTERS as usize * size_of::<u32>();

    #[inline]
    pub(super) fn is_wanted(self) -> bool {
        self.totals.address() != 0
    }

    #[inline]
    fn counter(self, index: u32) -> Shared<u32> {
        Shared::base().byte_add(self.offset).add(index)
    }

    /// # Safety
    /// The whole block must call it. If the tally is wanted, its shared memory must be its own.
    #[inline]
    pub(super) unsafe fn begin(self) {
        if self.is_wanted() {
            // SAFETY: the caller's contract.
            unsafe {
                thread::block_stride(Self::COUNTERS).for_each(|i| self.counter(i).store(0));
                thread::sync_threads();
            }
        }
    }

    /// # Safety
    /// The tally must be wanted and have begun, and `kind` be at most [`KINDS`].
    #[inline]
    pub(super) unsafe fn add(self, kind: u32) {
        // SAFETY: the caller's contract.
        unsafe { self.counter(kind * WARP_SIZE + lane_id_1d()).atomic_add(1) }
    }

    /// # Safety
    /// The whole block must call it, after [`begin`](Self::begin).
    #[inline]
    pub(super) unsafe fn finish(self) {
        if !self.is_wanted() {
            return;
        }
        let kind = thread::thread_idx_x();
        // SAFETY: the caller's contract, and there is a total for each kind.
        unsafe {
            thread::sync_threads();
            if kind < KINDS {
                let of_lane = |lane| self.counter(kind * WARP_SIZE + lane).load();
                let count: u32 = (0..opaque(WARP_SIZE)).map(of_lane).sum();
                self.totals.add(kind).atomic_add(count.into());
            }
        }
    }
}
