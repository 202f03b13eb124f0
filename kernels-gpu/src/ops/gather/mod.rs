//! GatherND.

pub mod fault;
pub mod ragged;

use crate::index::{Divisor, Indexer, MAX_RANK, for_each_axis};
use crate::walk::Share;
use bytemuck::Pod;
use twinops_device::alarm::{Alarm, Offence};
use twinops_device::{Global, Shared, kernels, thread};

/// The place on an axis of length `len` that `index` names. A negative one counts from the end.
#[inline]
fn resolve_index(index: i64, len: u64) -> Option<u64> {
    let place = if index < 0 { (index as u64).wrapping_add(len) } else { index as u64 };
    (place < len).then_some(place)
}

/// From a tuple of indices to its slice of the data.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lookup {
    /// The indices in a tuple.
    pub depth: u32,
    /// Whether they are `i64` and not `i32`.
    pub wide: bool,
    /// The bytes from one index of a tuple to the next.
    pub index_stride: i64,
    /// The length and byte stride of the axis that each indexes.
    pub lens: [u64; MAX_RANK],
    pub strides: [i64; MAX_RANK],
}

impl Lookup {
    /// The bytes that index number `component` of a tuple moves into the data, if it is in bounds.
    #[inline]
    pub fn offset(&self, component: usize, index: i64) -> Option<i64> {
        resolve_index(index, self.lens[component])
            .map(|place| place as i64 * self.strides[component])
    }
}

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
    unsafe fn route(&self, tuple: u32, mut if_bad: impl FnMut(usize, i64)) -> Route {
        let offsets = self.tuples.offsets(tuple);
        let [out, mut data, mut index] = [0, 1, 2].map(|k| self.origins[k].byte_offset(offsets[k]));
        let mut in_bounds = true;
        for_each_axis::<MAX_RANK>(self.lookup.depth, |component| {
            // SAFETY: the caller's contract.
            let value = unsafe {
                if self.lookup.wide {
                    index.cast().load()
                } else {
                    index.cast::<i32>().load().into()
                }
            };
            let offset = self.lookup.offset(component, value);
            if in_bounds & offset.is_none() {
                if_bad(component, value);
            }
            in_bounds &= offset.is_some();
            data = data.byte_offset(offset.unwrap_or(0));
            index = index.byte_offset(self.lookup.index_stride);
        });
        [out.address(), if in_bounds { data.address() } else { 0 }]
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
