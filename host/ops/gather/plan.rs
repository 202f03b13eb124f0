//! How a GPU gather is cut into units and tiles.

use crate::layout::indexing::{SECTOR_BYTES, widest_unit};
use crate::layout::space::{Axis, Space};
use twinops_device::alarm::Alarm;
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_kernels::index::Divisor;
use twinops_kernels::lookup::Lookup;
use twinops_kernels::ops::gather::{self, GatherArgs, SHARED_BYTES_PER_TUPLE, ragged};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::{Launch, Limits, global};

/// What a thread copies, if there is enough work to fill the card anyway.
const BYTES_PER_THREAD: usize = 32;
const FEWEST_UNITS_PER_THREAD: usize = 4;
const MOST_TUPLES_PER_THREAD: usize = 2;
/// The blocks for each multiprocessor below which tiles shrink.
const BLOCKS_TO_FILL: usize = 4;
/// A contiguous slice of this many narrow units, and two more for each byte of one, is quicker as
/// vectors and ragged ends.
const FEWEST_RAGGED_UNITS: usize = 30;
const _: () = assert!(FEWEST_RAGGED_UNITS >= VECTOR_BYTES);
/// A slice of fewer vectors than this has so much in its ends that half the tile is quicker.
const SHORT_RAGGED_SLICE: usize = 4;
/// Each bad tuple that is reported costs atomics on one address.
const MOST_REPORTED: usize = 1 << 21;

/// What to copy: the operands of [`Request::tuples`](super::Request::tuples) and
/// [`slice`](super::Request::slice), with units in place of elements.
pub struct SliceCopy {
    pub tuples: Space<3>,
    pub slice: Space<2>,
    pub lookup: Lookup,
    pub unit: usize,
    /// Whether a search would be launched for good data too, and each tuple comes once, in order.
    pub may_report: bool,
}

impl SliceCopy {
    /// The same copy in the widest units that every slice allows.
    pub fn widened(self) -> Self {
        let Self { tuples, slice, lookup, unit, .. } = self;
        let mut slice = slice.in_memory_order();
        let run = slice.inner();
        if run.strides != [unit as isize; 2] {
            return Self { tuples, slice, ..self };
        }
        let starts = [0, 1].map(|k| tuples.origins[k].wrapping_add(slice.origins[k]));
        let tuple_strides = tuples.axes.iter().flat_map(|axis| [axis.strides[0], axis.strides[1]]);
        let slice_strides = slice.axes[1..].iter().flat_map(|axis| axis.strides);
        let strides =
            tuple_strides.chain(slice_strides).chain(lookup.strides.map(|stride| stride as isize));
        let wide = widest_unit(
            strides.map(|stride| stride as usize).chain(starts).chain([run.len * unit]),
        );
        slice.axes[0] = Axis { len: run.len * unit / wide, strides: [wide as isize; 2] };
        Self { tuples, slice: Space::new(slice.origins, slice.axes), unit: wide, ..self }
    }

    /// Whether to gather one element of every slice at a time, and transpose the result afterwards.
    /// That pays when a slice's elements are far apart but the slices start close together, as in a
    /// transposed table: the part being picked from then stays in the L2 cache.
    pub fn prefers_columns(&self, limits: &Limits) -> bool {
        let reach = |(len, stride): (u64, i64)| {
            len.saturating_sub(1) as usize * stride.unsigned_abs() as usize
        };
        let column_bytes: usize =
            self.lookup.lens.into_iter().zip(self.lookup.strides).map(reach).sum();
        let is_scattered =
            self.slice.axes.iter().all(|axis| axis.strides[1].unsigned_abs() >= SECTOR_BYTES);
        let sector_traffic = self.tuples.len() * SECTOR_BYTES;
        is_scattered
            && column_bytes <= limits.l2_bytes / 2
            && sector_traffic >= column_bytes
            && sector_traffic.saturating_mul(self.slice.len()) > limits.l2_bytes
    }

    /// The kernel for a piece of the slice, and the bytes of its units.
    fn kernel(&self, slice: &Space<2>) -> (&'static Kernel<GatherArgs>, usize) {
        let is_run = slice.axes.len() == 1 && slice.inner().strides == [self.unit as isize; 2];
        match self.unit {
            VECTOR_BYTES => (&gather::gather_16, VECTOR_BYTES),
            _ if is_run && slice.len() >= FEWEST_RAGGED_UNITS + 2 * self.unit => {
                (&ragged::gather_ragged, VECTOR_BYTES)
            }
            8 => (&gather::gather_8, 8),
            4 => (&gather::gather_4, 4),
            2 => (&gather::gather_2, 2),
            _ => (&gather::gather_1, 1),
        }
    }

    /// Whether the kernels name a bad index themselves, which spares the launch of a search.
    pub fn reports(&self, limits: &Limits) -> bool {
        self.may_report
            && self.tuples.len() <= MOST_REPORTED
            && self.tuples.pieces(limits).len() == 1
    }

    /// Empty slices still get launches, which check the indices.
    pub fn for_each_launch<E>(
        &self,
        limits: &Limits,
        alarm: Alarm,
        mut queue: impl FnMut(&Launch<GatherArgs>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut slices = self.slice.pieces(limits);
        if slices.is_empty() {
            slices.to_mut().push(Space::new([0; 2], [Axis { len: 0, strides: [0; 2] }]));
        }
        self.tuples.pieces(limits).iter().try_for_each(|tuples| {
            slices.iter().try_for_each(|slice| queue(&self.launch(limits, tuples, slice, alarm)))
        })
    }

    fn launch(
        &self,
        limits: &Limits,
        tuples: &Space<3>,
        slice: &Space<2>,
        alarm: Alarm,
    ) -> Launch<GatherArgs> {
        let ((kernel, unit), bytes) = (self.kernel(slice), slice.len() * self.unit);
        let unit_count = bytes >> unit.ilog2();
        let (threads, units) = (limits.block(&kernel.entry), unit_count.max(1));
        let available = tuples.len() * units / (limits.multiprocessors * BLOCKS_TO_FILL * threads);
        let is_mostly_ends = unit != self.unit && units < SHORT_RAGGED_SLICE;
        let most = (BYTES_PER_THREAD / unit).max(FEWEST_UNITS_PER_THREAD);
        let tile = threads * available.clamp(1, if is_mostly_ends { most / 2 } else { most });
        let chunks = units.div_ceil(tile);
        let most_tuples =
            (threads * MOST_TUPLES_PER_THREAD).min(limits.shared_cells(SHARED_BYTES_PER_TUPLE));
        let tuples_per_block = (tile / units).clamp(1, most_tuples);
        let units_per_chunk =
            if chunks == 1 { units } else { units.div_ceil(chunks).next_multiple_of(threads) };
        let shape = LaunchShape {
            blocks: (tuples.len().div_ceil(tuples_per_block) * chunks) as u32,
            threads: threads as u32,
            shared_bytes: (tuples_per_block * SHARED_BYTES_PER_TUPLE) as u32,
        };
        let [out, data] = [0, 1].map(|k| tuples.origins[k].wrapping_add(slice.origins[k]));
        let args = GatherArgs {
            origins: [out, data, tuples.origins[2]].map(global),
            tuples: tuples.indexer(),
            tuple_count: tuples.len() as u32,
            tuples_per_block: tuples_per_block as u32,
            units: slice.indexer(),
            unit_count: unit_count as u32,
            spare_bytes: (bytes - unit_count * unit) as u32,
            units_per_chunk: Divisor::new(units_per_chunk),
            chunks: Divisor::new(chunks),
            lookup: self.lookup,
            alarm,
            reports: self.reports(limits),
        };
        Launch { kernel, shape, args }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Half a million rows out of two million, each of `width` floats.
    fn rows(width: usize, [row_stride, column_stride]: [isize; 2]) -> SliceCopy {
        let mut lookup =
            Lookup { depth: 1, wide: true, index_stride: 8, lens: [0; 8], strides: [0; 8] };
        (lookup.lens[0], lookup.strides[0]) = (2_000_000, row_stride as i64);
        let tuples =
            Space::new([256; 3], [Axis { len: 500_000, strides: [4 * width as isize, 0, 8] }]);
        let slice = Space::new([0; 2], [Axis { len: width, strides: [4, column_stride] }]);
        SliceCopy { tuples, slice, lookup, unit: 4, may_report: true }.widened()
    }

    #[test]
    fn units_are_as_wide_as_rows_and_strides_allow() {
        assert_eq!(rows(100, [400, 4]).unit, 16);
        assert_eq!(rows(100, [408, 4]).unit, 8);
        assert_eq!(rows(33, [132, 4]).unit, 4);
    }

    #[test]
    fn only_a_transposed_table_is_gathered_by_columns() {
        assert!(rows(100, [4, 8_000_000]).prefers_columns(&Limits::H100));
        assert!(!rows(100, [4, 8_000_000]).prefers_columns(&Limits::TURING));
        assert!(!rows(100, [400, 4]).prefers_columns(&Limits::H100));
    }
}
