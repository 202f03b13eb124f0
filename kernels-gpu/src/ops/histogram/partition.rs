//! Histograms with too many bins for one block's shared memory.
//!
//! The bins are dealt round a number of buckets, each of which does fit. One kernel writes every
//! element's place within its bucket to that bucket's list, as 16 bits; a second counts each list in
//! shared memory. Dealing by low bits fills the lists evenly for any smooth distribution, so they can
//! have a fixed length. What overflows a list is counted straight into the output.

use super::binner::{Binner, UNROLL};
use super::edges::Settled;
use super::quick::{EdgeFloat, Quick};
use crate::index::Divisor;
use crate::number::Number;
use crate::pack::{Pack, VECTOR_BYTES};
use crate::tally::{Cells, Replicated, ReplicatedPlan, Run};
use crate::walk::Share;
use core::array::from_fn;
use twinops_device::{Global, Shared, kernels, thread};

type Vector = [u32; 4];

pub const ENTRIES_PER_VECTOR: usize = VECTOR_BYTES / size_of::<u16>();
/// Bins are dealt this many at a time, so that a bucket's counts fill whole sectors of the output.
pub const BINS_PER_DEAL: u32 = 4;

/// The lists of a batch of tiles, by bucket and then by tile. A tile is [`UNROLL`] packs for each
/// thread of a block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists {
    pub vectors: Global<Vector>,
    pub vectors_per_list: Divisor,
    pub tiles: u32,
    /// There are `2^bucket_bits` buckets.
    pub bucket_bits: u32,
    /// The places in a bucket, fewer than 2^16. An entry of this value is empty.
    pub places: u32,
}

impl Lists {
    #[inline]
    fn buckets(&self) -> u32 {
        1 << self.bucket_bits
    }

    /// One tile's lists, then the length of each.
    pub fn shared_bytes(&self) -> usize {
        self.buckets() as usize
            * (self.vectors_per_list.get() as usize * VECTOR_BYTES + size_of::<u32>())
    }

    #[inline]
    fn bucket_and_place(&self, bin: u32) -> (u32, u32) {
        let deal = bin / BINS_PER_DEAL;
        (
            deal & (self.buckets() - 1),
            (deal >> self.bucket_bits) * BINS_PER_DEAL + bin % BINS_PER_DEAL,
        )
    }

    #[inline]
    fn bin(&self, bucket: u32, place: u32) -> u32 {
        ((place / BINS_PER_DEAL) << self.bucket_bits | bucket) * BINS_PER_DEAL
            + place % BINS_PER_DEAL
    }

    #[inline]
    fn lengths(&self) -> Shared<u32> {
        Shared::<Vector>::base().add(self.vectors_per_list.get() << self.bucket_bits).cast()
    }

    /// Empties the lists in shared memory, having written them out as those of `tile` if one is given.
    ///
    /// # Safety
    /// The whole block must call it, between barriers.
    #[inline]
    unsafe fn turn_over(&self, tile: Option<u32>) {
        let per_list = self.vectors_per_list.get();
        // SAFETY: the caller's contract, and each vector and length is one thread's.
        unsafe {
            for index in thread::block_stride(per_list << self.bucket_bits) {
                let staged = Shared::<Vector>::base().add(index);
                if let Some(tile) = tile {
                    let (bucket, within) = self.vectors_per_list.div_rem(index);
                    self.vectors
                        .add((bucket * self.tiles + tile) * per_list + within)
                        .store(staged.load());
                }
                staged.store([self.places * 0x1_0001; 4]);
            }
            thread::block_stride(self.buckets())
                .for_each(|bucket| self.lengths().add(bucket).store(0));
        }
    }

    /// Appends the bins below `count` to the lists in shared memory, and passes on what does not fit.
    ///
    /// # Safety
    /// The lists must have been [turned over](Self::turn_over), and have a place for `count` bins.
    #[inline]
    unsafe fn append<const N: usize>(
        &self,
        bins: [u32; N],
        count: u32,
        mut overflow: impl FnMut(u32),
    ) {
        let capacity = self.vectors_per_list.get() * ENTRIES_PER_VECTOR as u32;
        if (1..N).fold(true, |same, i| same & (bins[i] == bins[0])) {
            // A run would crowd one list, and is cheap to count in the output.
            return (0..N).for_each(|i| overflow(bins[i]));
        }
        let places = bins.map(|bin| self.bucket_and_place(bin));
        // SAFETY: the caller's contract, and the atomic gives each entry a rank of its own.
        unsafe {
            let ranks: [u32; N] =
                from_fn(|i| self.lengths().add(places[i].0).fetch_add((bins[i] < count).into()));
            let mut all_fit = true;
            for i in 0..N {
                let (bucket, place) = places[i];
                all_fit &= ranks[i] < capacity;
                if (ranks[i] < capacity) & (bins[i] < count) {
                    Shared::<u16>::base().add(bucket * capacity + ranks[i]).store(place as u16);
                }
            }
            if !all_fit {
                (0..N).for_each(|i| overflow(if ranks[i] < capacity { count } else { bins[i] }));
            }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PartitionArgs {
    pub binner: Binner,
    pub bins: u32,
    pub lists: Lists,
    pub first_tile: u32,
}

impl PartitionArgs {
    /// Blocks take the batch's tiles a grid apart. A tile's loads are under way while the lists of
    /// the one before are written out.
    #[inline]
    unsafe fn deal_packs<T: Number, R: EdgeFloat, const PACK_LEN: usize>(
        &self,
        quick: &Quick<R>,
        mut overflow: impl FnMut(u32),
    ) {
        let Self { binner: binner @ Binner { walk, .. }, bins, lists, first_tile } = self;
        let threads = thread::block_dim_x();
        let (mut tile, mut staged) = (thread::block_idx_x(), None);
        // SAFETY: the kernel's contract. The loop is the same for every thread of the block.
        unsafe {
            while tile < lists.tiles {
                let first = (first_tile + tile) * threads * UNROLL as u32 + thread::thread_idx_x();
                let index = |k: usize| first + k as u32 * threads;
                let indices: [u32; UNROLL] = from_fn(|k| index(k).min(walk.packs - 1));
                let packs =
                    walk.load_packs(indices, |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned));
                lists.turn_over(staged);
                thread::sync_threads();
                (0..UNROLL).for_each(|k| {
                    if index(k) < walk.packs {
                        lists.append(
                            binner.bins_of::<T, R, PACK_LEN>(quick, packs[k]),
                            *bins,
                            &mut overflow,
                        );
                    }
                });
                thread::sync_threads();
                (tile, staged) = (tile + thread::grid_dim_x(), Some(tile));
            }
            lists.turn_over(staged);
        }
    }
}

/// Writes a batch's lists. The first batch also counts what cannot go through them: the elements
/// that are in no pack or, if the edges are not steady, all.
///
/// # Safety
/// As for [`Binner::for_each_bin`], with the lists' shared memory. The lists must have a place for each
/// bin, and the batch's tiles each start within the walk's packs.
pub(super) unsafe fn deal<T: Number, R: EdgeFloat, const PACK_LEN: usize>(args: &PartitionArgs) {
    let mut run = Run::default();
    // SAFETY: the caller's contract, and an element with no bin is left out.
    unsafe {
        let add = |run: Option<(u32, u32)>| match run {
            Some((bin, count)) if bin < args.bins => args.binner.counts.add(bin.into(), count),
            _ => {}
        };
        let count = |bin| add(run.push(bin, 1));
        let mut binner = args.binner;
        if args.first_tile > 0 {
            (binner.walk.packs, binner.walk.singles) = (0, 0);
        }
        binner.for_each_bin::<T, R, _>(count, |quick, count| {
            args.deal_packs::<T, R, PACK_LEN>(quick, count)
        });
        add(run.end_in_warp());
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListArgs {
    pub lists: Lists,
    pub binning: Settled,
    pub counts: Cells,
}

impl ListArgs {
    #[inline]
    pub fn plan(&self) -> ReplicatedPlan {
        ReplicatedPlan { cells: self.lists.places, copies: 1 }
    }
}

/// Blocks take the buckets in turn, and those with one bucket share its lists.
///
/// # Safety
/// [`deal`] must have run on these lists, a block have the plan's shared memory, and the grid be a
/// multiple of the buckets.
unsafe fn count_lists(args @ ListArgs { lists, binning, counts }: &ListArgs) {
    let Share { block, blocks } = Share::of_grid();
    let share = Share { block: block >> lists.bucket_bits, blocks: blocks >> lists.bucket_bits };
    let (bucket, vectors) =
        (block & (lists.buckets() - 1), lists.tiles * lists.vectors_per_list.get());
    // SAFETY: the caller's contract. An empty entry goes to the spare cell.
    unsafe {
        if !binning.get().is_steady() {
            return;
        }
        let tally = Replicated::<u32>::begin(args.plan());
        share.stream::<UNROLL, _>(
            vectors,
            |i| Pack::load(lists.vectors.add(bucket * vectors + i).cast(), VECTOR_BYTES, true),
            |pack| {
                let place = |i| pack.element(i, size_of::<u16>()) as u32;
                // A list fills from its start, so a vector that starts empty is.
                if place(0) != lists.places {
                    (0..ENTRIES_PER_VECTOR).for_each(|i| tally.add(place(i), 1));
                }
            },
        );
        tally.finish(|place, count| counts.add(lists.bin(bucket, place).into(), count));
    }
}

kernels! {
    ListArgs, threads = 1024, resident = 1;
    histogram_lists = count_lists;
}
