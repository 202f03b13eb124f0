//! The kernel that settles a histogram's bins on the device, so that the host need not wait for the
//! data's range.

use super::binning::{Binning, Bins};
use crate::dtype::DType;
use crate::keys::Extremes;
use crate::tally::Cells;
use core::mem::MaybeUninit;
use twinops_device::alarm::Alarm;
use twinops_device::{Global, kernels, opaque, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Range {
    /// Bins whose edges are known to increase.
    Given(Binning),
    /// The binning is written to `out`.
    OfData {
        bins: Bins,
        dtype: DType,
        extremes: Global<Extremes>,
        alarm: Alarm,
        out: Global<Binning>,
    },
}

/// Where the kernels that count find the binning. One that the host knows needs no memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settled {
    /// Null if it is the given one.
    place: Global<Binning>,
    given: MaybeUninit<Binning>,
}

impl Settled {
    pub fn given(binning: Binning) -> Self {
        Self { place: Global::new(0), given: MaybeUninit::new(binning) }
    }

    pub fn at(place: Global<Binning>) -> Self {
        Self { place, given: MaybeUninit::uninit() }
    }

    /// # Safety
    /// One in memory must have been written.
    #[inline]
    pub(super) unsafe fn get(&self) -> Binning {
        // Hidden, so that each use reads afresh and no field holds a register meanwhile.
        let place = self.place.add(opaque(0));
        // SAFETY: the caller's contract, and only `given` leaves the place null.
        unsafe { if place.address() == 0 { self.given.assume_init() } else { place.load() } }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct EdgesArgs {
    pub range: Range,
    pub edges: Global<u8>,
    pub counts: Cells,
}

/// Writes the edges, and clears the counts. Threads take edges a grid apart.
///
/// # Safety
/// Every pointer must be valid, with a count for each bin and one more edge.
unsafe fn settle_bins(args: &EdgesArgs) {
    // SAFETY: the caller's contract. Each edge and count is written by one thread.
    unsafe {
        let (binning, alarm) = match args.range {
            Range::Given(binning) => (binning, None),
            Range::OfData { bins, dtype, extremes, alarm, out } => {
                let binning = Binning::over_data(bins, dtype, extremes.load());
                if thread::index_1d() == 0 {
                    out.store(binning);
                    alarm.note(binning.range());
                }
                (binning, Some(alarm))
            }
        };
        let Bins { count, edge_type, .. } = binning.bins;
        let edge_size = edge_type.dtype().size() as u32;
        let mut index = thread::index_1d() as u64;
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
