//! GatherND.

pub mod ragged;

use crate::index::{Divisor, Indexer};
use crate::lookup::Lookup;
use crate::walk::Share;
use bytemuck::Pod;
use twinops_device::alarm::{Alarm, Offence};
use twinops_device::{Global, Shared, kernels, thread};

/// The addresses of a tuple's slice in the output and in the data. The second is 0 for a bad tuple.
type Route = [u64; 2];

pub const SHARED_BYTES_PER_TUPLE: usize = size_of::<Route>();

/// Slices are copied in units of 1 to 16 bytes. A block takes a tile: some tuples, and one chunk of
/// each one's slice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GatherArgs {
    /// The output, the data and the indices.
    pub origins: [Global<u8>; 3],
    pub tuples: Indexer<3>,
    pub tuple_count: u32,
    pub tuples_per_block: u32,
    /// The units of a slice, in the output and the data.
    pub units: Indexer<2>,
    pub unit_count: u32,
    /// The bytes of a [`ragged`] slice beyond its units.
    pub spare_bytes: u32,
    pub units_per_chunk: Divisor,
    pub chunks: Divisor,
    pub lookup: Lookup,
    pub alarm: Alarm,
    /// Whether to report the bad index too. The tuples must then be all of them, in row-major order.
    pub reports: bool,
}

impl GatherArgs {
    /// # Safety
    /// The tuple must exist.
    #[inline]
    unsafe fn route(&self, tuple: u32, if_bad: impl FnMut(usize, i64)) -> Route {
        let offsets = self.tuples.offsets(tuple);
        let [out, data, index] = [0, 1, 2].map(|k| self.origins[k].byte_offset(offsets[k]));
        // SAFETY: the caller's contract.
        let offset = unsafe { self.lookup.follow(index, if_bad) };
        [out.address(), offset.map_or(0, |offset| data.byte_offset(offset).address())]
    }

    /// # Safety
    /// The tuple must exist, and the alarm be valid.
    #[inline]
    unsafe fn report_if_bad(&self, tuple: u32) {
        let (first, mut bad) = (u64::from(tuple) * u64::from(self.lookup.depth), None);
        // SAFETY: the caller's contract.
        unsafe {
            self.route(tuple, |component, value| bad = Some((component as u64, value as u64)));
            if let Some((component, bits)) = bad {
                self.alarm.report(Offence { position: first + component, operand: 0, bits });
            }
        }
    }

    /// Has a thread check each tuple of the block's tile, and put its route in shared memory.
    ///
    /// # Safety
    /// As for [`gather`], and the whole block must call it.
    #[inline]
    unsafe fn route_tile(&self) -> Tile {
        let (group, chunk) = self.chunks.div_rem(thread::block_idx_x());
        let (first_tuple, first_unit) =
            (group * self.tuples_per_block, chunk * self.units_per_chunk.get());
        let tuples = self.tuples_per_block.min(self.tuple_count - first_tuple);
        // A block with less than a whole chunk has only one tuple.
        let units = self.units_per_chunk.get().min(self.unit_count - first_unit);
        let routes = Shared::<Route>::base();
        // SAFETY: the caller's contract.
        unsafe {
            let mut in_bounds = true;
            for tuple in thread::block_stride(tuples) {
                let route = self.route(first_tuple + tuple, |_, _| ());
                in_bounds &= route[1] != 0;
                routes.add(tuple).store(route);
            }
            if !in_bounds {
                self.alarm.raise();
                let reported = if self.reports && chunk == 0 { tuples } else { 0 };
                thread::block_stride(reported)
                    .for_each(|tuple| self.report_if_bad(first_tuple + tuple));
            }
            thread::sync_threads();
        }
        Tile { routes, tuples, first_unit, units }
    }
}

struct Tile {
    routes: Shared<Route>,
    tuples: u32,
    first_unit: u32,
    units: u32,
}

/// Neighbouring threads copy neighbouring units. A bad tuple's slice becomes zeros.
///
/// # Safety
/// The arguments must describe tensors on the device whose units are aligned `Unit`s, the grid have
/// a block for each tile, and a block have [`SHARED_BYTES_PER_TUPLE`].
unsafe fn gather<Unit: Pod, const UNROLL: usize>(args: &GatherArgs) {
    // SAFETY: the caller's contract. The data is read only where a route has been checked.
    unsafe {
        let Tile { routes, tuples, first_unit, units } = args.route_tile();
        let load = |item| {
            let (tuple, unit) = args.units_per_chunk.div_rem(item);
            let (route, offsets) =
                (routes.add(tuple).load(), args.units.offsets(first_unit + unit));
            let [to, from] = [0, 1].map(|k| Global::<Unit>::new(route[k]).byte_offset(offsets[k]));
            (to, if route[1] == 0 { Unit::zeroed() } else { from.load() })
        };
        Share::ALONE.stream::<UNROLL, _>(tuples * units, load, |(to, unit)| to.store(unit));
    }
}

kernels! {
    GatherArgs, threads = 128, resident = 8;
    gather_1 = gather::<u8, 8>;
    gather_2 = gather::<u16, 8>;
    gather_4 = gather::<u32, 8>;
    gather_8 = gather::<u64, 4>;
    gather_16 = gather::<[u32; 4], 4>;
}
