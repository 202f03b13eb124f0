//! Adding one table of counts to another.

use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeArgs {
    pub sums: Global<u64>,
    pub more: Global<u64>,
    pub cells: u64,
}

/// Threads take cells a grid apart.
///
/// # Safety
/// Both tables must have that many cells, and not overlap.
unsafe fn merge(&MergeArgs { sums, more, cells }: &MergeArgs) {
    let mut cell = u64::from(thread::index_1d());
    while cell < cells {
        // SAFETY: the caller's contract, and each cell is one thread's.
        unsafe { sums.add(cell).store(sums.add(cell).load().wrapping_add(more.add(cell).load())) };
        cell += u64::from(thread::num_threads_1d());
    }
}

kernels! {
    MergeArgs, threads = 256, resident = 8;
    tally_merge = merge;
}
