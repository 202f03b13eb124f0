//! Histograms of 8- and 16-bit types. One pass counts each bit pattern into a table, with no
//! arithmetic; the range and the bins then come from the table.

use super::edges::Settled;
use crate::dtype::DType;
use crate::keys::{Extremes, KeyRange, Order};
use crate::pack::{Pack, VECTOR_BYTES};
use crate::tally::{Cells, Packed, PackedPlan, Replicated, ReplicatedPlan};
use crate::walk::{Share, Walk};
use core::array::from_fn;
use twinops_device::{Global, kernels, thread, warp};

pub const UNROLL: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PatternArgs<Plan> {
    pub walk: Walk<1>,
    /// An `i64` for each pattern.
    pub table: Cells,
    pub plan: Plan,
}

/// # Safety
/// The walk must be over bytes in 16-byte packs, and the plan and table have 256 cells.
unsafe fn count_bytes(PatternArgs { walk, table, plan }: &PatternArgs<ReplicatedPlan>) {
    // SAFETY: the caller's contract.
    unsafe {
        let tally = Replicated::<u32>::begin(*plan);
        walk.stream_packs::<UNROLL, _>(
            Share::of_grid(),
            |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
            |pack| (0..VECTOR_BYTES).for_each(|nth| tally.add(pack.element(nth, 1) as u32, 1)),
        );
        let single = |i| walk.single(i)[0].load();
        Share::of_grid()
            .stream::<UNROLL, _>(walk.singles, single, |byte| tally.add(byte.into(), 1));
        tally.finish(|pattern, count| table.add(pattern.into(), count));
    }
}

/// # Safety
/// The walk must be over 16-bit elements in 16-byte packs, the plan and table have 65,536 cells, and
/// the plan hold them all in one group unless `GROUPED`.
unsafe fn count_halves<const GROUPED: bool>(args: &PatternArgs<PackedPlan>) {
    const PACK_LEN: usize = VECTOR_BYTES / 2;
    let PatternArgs { walk, table, plan } = args;
    // SAFETY: the caller's contract.
    unsafe {
        let tally = Packed::begin(*plan, *table);
        let slot = |pattern| tally.uncrowded_slot(pattern);
        let add = |pattern, count| match GROUPED {
            true if !tally.owns(pattern) => {}
            true if pattern != 0 => tally.add(pattern, count),
            _ => tally.add_held([slot(pattern)], count),
        };
        walk.stream_packs::<UNROLL, _>(
            tally.share(),
            |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
            |pack| {
                let [a, b, c, d, ..] = pack.0;
                let patterns: [u32; PACK_LEN] = from_fn(|nth| pack.element(nth, 2) as u32);
                // A run is added whole, as its lanes would take turns at one word.
                if (a ^ a.rotate_left(16)) | (a ^ b) | (a ^ c) | (a ^ d) == 0 {
                    add(patterns[0], PACK_LEN as u32);
                } else if GROUPED {
                    (0..PACK_LEN).for_each(|nth| add(patterns[nth], 1));
                } else {
                    tally.add_held(patterns.map(slot), 1);
                }
            },
        );
        let single = |i| walk.single(i)[0].cast::<u16>().load();
        tally.share().stream::<UNROLL, _>(walk.singles, single, |half| add(half.into(), 1));
        tally.finish();
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableRangeArgs {
    pub table: Global<u64>,
    pub dtype: DType,
    /// The patterns that take part.
    pub among: KeyRange,
    pub out: Global<Extremes>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FoldArgs {
    pub table: Global<u64>,
    pub dtype: DType,
    pub binning: Settled,
    pub counts: Cells,
    /// A count for each kind of outlier, or null.
    pub outliers: Global<u64>,
}

/// The patterns that a thread looks at before it joins its block's reduction.
pub const RANGE_UNROLL: usize = 16;

/// Finds the extremes of the patterns that occur.
///
/// # Safety
/// The table must have a count for each pattern of the dtype, and [`Extremes::publish`] be callable.
unsafe fn range_of_table(args: &TableRangeArgs) {
    let (order, mut mine) = (Order::of(args.dtype), Extremes::default());
    let note = |(pattern, count): (u32, u64)| {
        let key =
            order.key(if args.dtype == DType::Bool { pattern.min(1) } else { pattern }.into());
        if count != 0 && args.among.contains(key) {
            mine = mine.merge(Extremes::of(key, key));
        }
    };
    // SAFETY: the caller's contract.
    unsafe {
        let load = |pattern| (pattern, args.table.add(pattern).load());
        Share::of_grid().stream::<RANGE_UNROLL, _>(1 << (8 * args.dtype.size()), load, note);
        mine.publish(args.out);
    }
}

/// Adds each pattern's count to its bin, with a thread for each pattern.
///
/// # Safety
/// The grid must be the table's size, in blocks of whole warps, the binning be written, and there
/// be a count for each bin.
unsafe fn fold_table(args: &FoldArgs) {
    let pattern = thread::index_1d();
    // SAFETY: the caller's contract.
    unsafe {
        let mut count = args.table.add(pattern).load();
        let binning = args.binning.get();
        let value = binning.value_of(args.dtype, pattern.into());
        let bin = binning.bin(value);
        // Most floats are tiny, and thousands of them would queue for the bin of 0.
        if warp::warp_match_all(u32::MAX, bin.unwrap_or(u64::MAX)).is_some() && bin.is_some() {
            let total = warp::reduce(count, u64::wrapping_add);
            count = if warp::lane_id_1d() == 0 { total } else { 0 };
        }
        match bin {
            _ if count == 0 => {}
            Some(bin) => args.counts.add(bin, count),
            None if args.outliers.address() == 0 => {}
            None => args.outliers.add(binning.outlier_kind(value)).atomic_add(count),
        }
    }
}

kernels! {
    PatternArgs<ReplicatedPlan>, threads = 1024, resident = 1;
    histogram_patterns_8 = count_bytes;
}

kernels! {
    PatternArgs<PackedPlan>, threads = 896, resident = 1;
    histogram_patterns_16 = count_halves::<false>;
    histogram_patterns_16_grouped = count_halves::<true>;
}

kernels! {
    TableRangeArgs, threads = 256, resident = 1;
    histogram_table_range = range_of_table;
}

kernels! {
    FoldArgs, threads = 256, resident = 1;
    histogram_table_fold = fold_table;
}
