//! Planning counters in shared memory.

use crate::Tensor;
use twinops_device::kernel::{Entry, LaunchShape};
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::tally::{Cells, PackedPlan, ReplicatedPlan};
use twinops_runtime::{Limits, global};

/// Copies stop at this share of shared memory. The rest serves as L1 cache, which holds the loads
/// that are in flight.
const SHARE_FOR_COPIES: usize = 2;
/// A copy of a cell must be cleared and summed, so it has to be worth this many samples.
const SAMPLES_PER_COPY: usize = 8;
/// However few the samples, a block has a thread to clear and sum this many bytes of counters.
const SHARED_BYTES_PER_THREAD: usize = 16;

/// A contiguous tensor of counts or sums.
pub fn cells(out: &Tensor) -> Cells {
    Cells { first: global(out.address), size: out.dtype().size() as u32 }
}

/// The most cells of `size` bytes in a replicated tally, which has one to spare.
pub fn tally_cells(limits: &Limits, size: usize) -> usize {
    limits.shared_cells(size) - 1
}

/// The most cells that a packed tally can hold.
pub fn packed_cells(limits: &Limits) -> usize {
    limits.shared_cells(size_of::<u16>()) - PackedPlan::EXTRA_SLOTS as usize
}

/// As many copies of the cells, which must fit, as pay for that many samples.
pub fn replicate(limits: &Limits, cells: usize, size: usize, samples: usize) -> ReplicatedPlan {
    let room = limits.shared_cells(size) / SHARE_FOR_COPIES;
    let worthwhile = samples / SAMPLES_PER_COPY;
    let copies = (room.min(worthwhile) / (cells + 1)).clamp(1, WARP_SIZE as usize);
    ReplicatedPlan { cells: cells as u32, copies: 1 << copies.ilog2() }
}

/// The launch of a counting kernel with work for that many threads.
pub fn counting_shape(
    limits: &Limits,
    kernel: &Entry,
    threads: usize,
    shared_bytes: usize,
) -> LaunchShape {
    let for_counters = limits.block(kernel).min(shared_bytes / SHARED_BYTES_PER_THREAD);
    limits.resident(kernel, threads.max(for_counters), shared_bytes)
}
