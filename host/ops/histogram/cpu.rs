//! Histogram on the CPU.

use super::{OP, Request, check_edges, finite};
use crate::common::tally::cpu::{BLOCK, One, Table, Weight, count_patterns, suits_patterns};
use crate::copy::reader::Reader;
use crate::cpu::{map_ranges, pieces, slice_mut, vectorised, zeroed_vec};
use crate::{Result, Tensor, ViewMut};
use std::ops::Range;
use twinops_kernels::dtype::float_value;
use twinops_kernels::keys::{Extremes, KeyRange, Order};
use twinops_kernels::number::Number;
use twinops_kernels::ops::histogram::binning::Binning;
use twinops_kernels::ops::histogram::outliers;
use twinops_kernels::ops::histogram::quick::{EdgeFloat, Quick};

/// The elements, or edges, that make it worth waking a thread.
const EXTREMES_GRAIN: usize = 1 << 18;
const EDGES_GRAIN: usize = 1 << 16;
/// Past this, working an edge out is quicker than fetching it from memory.
const TABLED_BINS: usize = 1 << 17;

/// Fills `counts` (contiguous, `i64` or `i32`) and `edges`.
pub(super) fn run(request: &Request<'_>, counts: ViewMut<'_>, edges: ViewMut<'_>) -> Result<()> {
    let x = request.x;
    let binning = if suits_patterns(x.len(), x.dtype().size()) {
        // One pass gives both the range and the counts.
        let patterns = patterns_of(x)?;
        let binning = binning(request, || {
            let keys = patterns.iter().map(|&(bits, _)| Order::of(x.dtype()).key(bits));
            keys.map(|key| Extremes::of(key, key)).fold(Extremes::default(), Extremes::merge)
        })?;
        Counter { x, binning: &binning, tallies_outliers: false }
            .fold(&patterns, Table::cleared(counts))?;
        binning
    } else {
        let binning = binning(request, || extremes(x, KeyRange::ALL))?;
        Counter { x, binning: &binning, tallies_outliers: false }.count(Table::cleared(counts))?;
        binning
    };
    write_edges(&binning, edges);
    Ok(())
}

/// Adds `x` to an accumulator's `cells`. Calls `begun` if a failure could leave part of it there.
pub(super) fn add(
    x: &Tensor,
    binning: &Binning,
    cells: ViewMut<'_>,
    begun: &mut dyn FnMut(),
) -> Result<()> {
    // SAFETY: the cells are contiguous `i64`s on the CPU, and borrowed exclusively.
    let cells = Table::Wide(unsafe { slice_mut(cells.address, cells.len()) });
    let counter = Counter { x, binning, tallies_outliers: true };
    if suits_patterns(x.len(), x.dtype().size()) {
        return counter.fold(&patterns_of(x)?, cells);
    }
    // A tally gets its memory before each round of this many samples.
    if x.len() > One::CAPACITY {
        begun();
    }
    counter.count(cells)
}

/// The given binning, or else that over the data's `extremes`.
fn binning(request: &Request<'_>, extremes: impl FnOnce() -> Extremes) -> Result<Binning> {
    if let Some(binning) = request.binning {
        return Ok(binning);
    }
    let (dtype, extremes) = (request.x.dtype(), extremes());
    if extremes.bits(dtype).iter().any(|&bits| !float_value(dtype, bits).is_finite()) {
        // SAFETY: the request borrows the tensor, which is on the CPU.
        return Err(unsafe { finite(OP, request.x).explain_on_cpu() });
    }
    let binning = Binning::over_data(request.bins, dtype, extremes);
    check_edges(OP, &binning).map(|()| binning)
}

pub(super) fn extremes(x: &Tensor, among: KeyRange) -> Extremes {
    let (reader, order) = (Reader::in_memory_order(x), Order::of(x.dtype()));
    let of_range = |range| match x.dtype().size() {
        1 => extremes_of(reader.clone(), range, among, |bits: u8| order.key(bits.into()) as u8),
        2 => extremes_of(reader.clone(), range, among, |bits: u16| order.key(bits.into()) as u16),
        4 => extremes_of(reader.clone(), range, among, |bits| order.narrow_key(bits)),
        _ => extremes_of(reader.clone(), range, among, |bits| order.key(bits)),
    };
    map_ranges(x.len(), EXTREMES_GRAIN, of_range, Extremes::merge)
}

fn extremes_of<Bits: Number + Ord>(
    mut reader: Reader<'_>,
    range: Range<usize>,
    among: KeyRange,
    key: impl Fn(Bits) -> Bits,
) -> Extremes {
    let (least, greatest) = (Bits::from_bits(among.least), Bits::from_bits(among.greatest));
    let none = (Bits::from_bits(u64::MAX), Bits::from_bits(0));
    let both = |(min, max): (Bits, Bits), (low, high)| (min.min(low), max.max(high));
    let mut ends = none;
    for block in pieces(range, BLOCK) {
        let keys = reader.bits(block).iter().map(|&bits| key(bits));
        ends = vectorised(
            #[inline(always)]
            || match among {
                KeyRange::ALL => keys.map(|key| (key, key)).fold(ends, both),
                _ => {
                    let is_among = |key| (key >= least) & (key <= greatest);
                    keys.map(|key| if is_among(key) { (key, key) } else { none }).fold(ends, both)
                }
            },
        );
    }
    Extremes::of(ends.0.to_bits(), ends.1.to_bits())
}

fn patterns_of(x: &Tensor) -> Result<Vec<(u64, i64)>> {
    let (reader, size) = (Reader::in_memory_order(x), x.dtype().size());
    count_patterns(x.len(), size, &|blocks, tally| {
        let mut reader = reader.clone();
        for block in blocks {
            match size {
                1 => tally.count::<u8>(reader.bits(block)),
                _ => tally.count::<u16>(reader.bits(block)),
            }
        }
    })
}

/// Puts elements in the cells of a table.
struct Counter<'a> {
    x: &'a Tensor,
    binning: &'a Binning,
    /// Whether a cell for each kind of outlier follows the bins. If not, they go one past the last.
    tallies_outliers: bool,
}

impl Counter<'_> {
    fn fold(&self, patterns: &[(u64, i64)], mut cells: Table<'_>) -> Result<()> {
        let edges = edge_table(self.binning, patterns.len())?;
        let cell =
            |bits| self.exact_cell(&edges, self.binning.value_of(self.x.dtype(), bits)) as usize;
        cells.add::<i64>(patterns.iter().map(|&(bits, count)| (cell(bits), count)));
        Ok(())
    }

    fn count(&self, cells: Table<'_>) -> Result<()> {
        if let Some(quick) = Quick::<f32>::new(self.binning) {
            self.count_quickly(quick, cells)
        } else if let Some(quick) = Quick::<f64>::new(self.binning) {
            self.count_quickly(quick, cells)
        } else {
            let edges = edge_table(self.binning, self.x.len())?;
            match self.x.dtype().size() {
                1 => self.count_exactly::<u8>(&edges, cells),
                2 => self.count_exactly::<u16>(&edges, cells),
                4 => self.count_exactly::<u32>(&edges, cells),
                _ => self.count_exactly::<u64>(&edges, cells),
            }
        }
    }

    fn count_exactly<Bits: Number>(&self, edges: &[f64], cells: Table<'_>) -> Result<()> {
        count(self.x, cells, |reader, block, cells: &mut [u64]| {
            let dtype = reader.dtype();
            for (cell, bits) in cells.iter_mut().zip(reader.bits::<Bits>(block)) {
                *cell = self.exact_cell(edges, self.binning.value_of(dtype, bits.to_bits()));
            }
        })
    }

    #[inline(always)]
    fn exact_cell(&self, edges: &[f64], value: f64) -> u64 {
        let binning = self.binning;
        let edge =
            |index| edges.get(index as usize).copied().unwrap_or_else(|| binning.edge(index));
        binning.bin_among(value, edge).unwrap_or_else(|| {
            let kind = if self.tallies_outliers { binning.outlier_kind(value) } else { 0 };
            binning.bins.count + u64::from(kind)
        })
    }

    fn count_quickly<R: EdgeFloat + Number>(
        &self,
        quick: Quick<R>,
        cells: Table<'_>,
    ) -> Result<()> {
        let (bins, tallies_outliers) = (self.binning.bins.count, self.tallies_outliers);
        let [first, last] = [0, bins].map(|index| R::narrow(self.binning.edge(index)));
        count(self.x, cells, |reader, block, cells: &mut [u32]| {
            let values = reader.values::<R>(block);
            vectorised(
                #[inline(always)]
                move || {
                    for (cell, &value) in cells.iter_mut().zip(values) {
                        *cell = quick.bin_or_count(value);
                    }
                    if tallies_outliers {
                        for (cell, &value) in cells.iter_mut().zip(values) {
                            let kind = outliers::kind(value, first, last);
                            *cell += if *cell == bins as u32 { kind } else { 0 };
                        }
                    }
                },
            );
        })
    }
}

/// The edges, unless there are too many to repay a table for that many `values`.
fn edge_table(binning: &Binning, values: usize) -> Result<Vec<f64>> {
    let bins = binning.bins.count as usize;
    let mut edges = zeroed_vec(if bins <= values.min(TABLED_BINS) { bins + 1 } else { 0 })?;
    edges.iter_mut().zip(0..).for_each(|(edge, index)| *edge = binning.edge(index));
    Ok(edges)
}

/// Counts the bins that `locate` writes for each block of elements.
fn count<Bin: Copy + Default + Eq + Into<u64>>(
    x: &Tensor,
    mut counts: Table<'_>,
    locate: impl Fn(&mut Reader<'_>, Range<usize>, &mut [Bin]) + Sync,
) -> Result<()> {
    let reader = Reader::in_memory_order(x);
    counts.tally::<One>(x.len(), &|blocks, tally| {
        let (mut reader, mut bins) = (reader.clone(), [Bin::default(); BLOCK]);
        for block in blocks {
            let bins = &mut bins[..block.len()];
            locate(&mut reader, block, bins);
            tally.count(bins);
        }
    })
}

pub(super) fn write_edges(binning: &Binning, edges: ViewMut<'_>) {
    match edges.dtype().size() {
        2 => write_edges_as::<u16>(binning, edges),
        4 => write_edges_as::<u32>(binning, edges),
        _ => write_edges_as::<u64>(binning, edges),
    }
}

fn write_edges_as<Bits: Number>(binning: &Binning, edges: ViewMut<'_>) {
    let write = |range: Range<usize>| {
        let address = edges.address + range.start * size_of::<Bits>();
        // SAFETY: the edges are contiguous and borrowed exclusively, and the ranges are disjoint.
        let part = unsafe { slice_mut::<Bits>(address, range.len()) };
        for (edge, index) in part.iter_mut().zip(range) {
            *edge = Bits::from_bits(binning.bins.edge_type.encode(binning.edge(index as u64)));
        }
    };
    map_ranges(edges.len(), EDGES_GRAIN, write, |(), ()| ());
}
