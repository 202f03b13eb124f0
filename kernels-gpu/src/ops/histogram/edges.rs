//! The kernel that settles a histogram's bins on the device, so that the host need not wait for the
//! data's range.

use super::binning::{Binning, Bins};
use super::extremes::Extremes;
use crate::dtype::DType;
use crate::tally::Cells;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Range {
    /// Bins whose edges are known to increase.
    Given(Binning),
    OfData {
        bins: Bins,
        dtype: DType,
        extremes: Global<Extremes>,
        alarm: Alarm,
    },
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct EdgesArgs {
    pub range: Range,
    pub binning: Global<Binning>,
    pub edges: Global<u8>,
    pub counts: Cells,
}

/// Writes the binning and the edges, and clears the counts. Threads take edges a grid apart.
///
/// # Safety
/// Every pointer must be valid, with a count for each bin and one more edge.
unsafe fn settle_bins(args: &EdgesArgs) {
    // SAFETY: the caller's contract. Each edge and count is written by one thread.
    unsafe {
        let (binning, alarm) = match args.range {
            Range::Given(binning) => (binning, None),
            Range::OfData { bins, dtype, extremes, alarm } => {
                (Binning::over_data(bins, dtype, extremes.load()), Some(alarm))
            }
        };
        let Bins { count, edge_type, .. } = binning.bins;
        let edge_size = edge_type.dtype().size() as u32;
        let mut index = thread::index_1d() as u64;
        if index == 0 {
            args.binning.store(binning);
            if let Some(alarm) = alarm {
                alarm.note(binning.range());
            }
        }
        let mut valid = true;
        while index <= count {
            let edge = edge_type.encode(binning.edge(index));
            args.edges.add(index * edge_size as u64).store_sized(edge_size, edge);
            if index < count {
                let Cells { first, size } = args.counts;
                first.add(index * size as u64).store_sized(size, 0);
                valid &= binning.is_steady() || binning.has_width(index);
            }
            index += thread::num_threads_1d() as u64;
        }
        if let Some(alarm) = alarm.filter(|_| !valid) {
            alarm.raise();
        }
    }
}

kernels! {
    EdgesArgs, threads = 256, resident = 4;
    histogram_edges = settle_bins;
}
