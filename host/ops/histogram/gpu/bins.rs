//! The bins on the device: where they are, and writing their edges.

use crate::Tensor;
use crate::common::tally::gpu::cells;
use twinops_device::Global;
use twinops_kernels::ops::histogram::binning::Bins;
use twinops_kernels::ops::histogram::edges::{EdgesArgs, Range, Settled, histogram_edges};
use twinops_kernels::tally::Cells;
use twinops_runtime::{Gpu, Result, global};

/// Where elements are counted.
#[derive(Clone, Copy)]
pub struct Target {
    pub binning: Settled,
    pub counts: Cells,
    pub bins: Bins,
    /// The cells after the bins, or null if there are none.
    pub outliers: Global<u64>,
}

impl Target {
    pub fn new(binning: Settled, out: &Tensor, bins: Bins) -> Self {
        let outliers = if out.len() as u64 > bins.count {
            global(out.address).add(bins.count)
        } else {
            global(0)
        };
        Self { binning, counts: cells(out), bins, outliers }
    }
}

/// Writes the edges, and clears the bins.
pub fn settle_bins(gpu: &Gpu, range: Range, target: Target, edges: &Tensor) -> Result<()> {
    let shape = gpu.limits.resident(&histogram_edges.entry, edges.len(), 0);
    let args = EdgesArgs { range, edges: global(edges.address), counts: target.counts };
    // SAFETY: the edges and counts are contiguous, and were made for these bins.
    unsafe { gpu.launch(&histogram_edges, shape, &args) }
}
