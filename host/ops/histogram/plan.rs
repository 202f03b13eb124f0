//! Where a GPU histogram keeps its counters.

use crate::DType;
use crate::common::tally::gpu::{counting_shape, packed_cells, replicate, tally_cells};
use crate::layout::indexing::threads_for;
use twinops_device::kernel::{Entry, Kernel, LaunchShape};
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::histogram::binner::{Binner, UNROLL};
use twinops_kernels::ops::histogram::count::{CountArgs, Counters};
use twinops_kernels::ops::histogram::outliers::OutlierTally;
use twinops_kernels::ops::histogram::partition::{
    BINS_PER_DEAL, ENTRIES_PER_VECTOR, ListArgs, Lists, histogram_lists,
};
use twinops_kernels::ops::histogram::patterns::{self, PatternArgs};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::tally::{Cells, PackedPlan, ReplicatedPlan};
use twinops_kernels::walk::Walk;
use twinops_runtime::{Launch, Limits, global};

/// The size of a replicated counter.
const CELL: usize = size_of::<u32>();
/// Each group of blocks reads all of the input, so more than `2^this` cost more than they save.
const MOST_GROUP_BITS: u32 = 2;
/// Lists pay for counting them in shared memory from this many samples to a bin.
const SAMPLES_PER_LISTED_BIN: usize = 2;
/// A list that would hold fewer entries of a tile than this is mostly padding.
const SHORTEST_LIST: usize = 16;
/// The room in a list beyond its mean length, in standard deviations.
const LIST_SLACK: usize = 2;
/// The scratch memory for a batch of lists.
const BATCH_BYTES: usize = 60 << 20;

/// The size of a dtype's table of bit patterns, or 0 if it is too wide for one.
pub fn pattern_count(dtype: DType) -> usize {
    if dtype.size() <= 2 { 1 << (8 * dtype.size()) } else { 0 }
}

/// How to count a walk's bit patterns.
pub enum Patterns {
    Bytes(Launch<PatternArgs<ReplicatedPlan>>),
    Halves(Launch<PatternArgs<PackedPlan>>),
}

impl Patterns {
    /// `None` for a dtype that has no table.
    pub fn of(limits: &Limits, dtype: DType, walk: Walk<1>, table: Cells) -> Option<Self> {
        let (samples, threads) = (walk.elements() as usize, threads_for(&walk, patterns::UNROLL));
        let count = pattern_count(dtype);
        match dtype.size() {
            1 => {
                let kernel = &patterns::histogram_patterns_8;
                let plan = replicate(limits, count, CELL, samples);
                let shape = counting_shape(limits, &kernel.entry, threads, plan.shared_bytes(CELL));
                Some(Self::Bytes(Launch { kernel, shape, args: PatternArgs { walk, table, plan } }))
            }
            2 => {
                let plan = grouped(limits, count, samples);
                let kernel = match plan.held as usize == count {
                    true => &patterns::histogram_patterns_16,
                    false => &patterns::histogram_patterns_16_grouped,
                };
                let shape = counting_shape(
                    limits,
                    &kernel.entry,
                    threads << plan.group_bits,
                    plan.shared_bytes(),
                );
                Some(Self::Halves(Launch {
                    kernel,
                    shape: in_groups(shape, plan.group_bits),
                    args: PatternArgs { walk, table, plan },
                }))
            }
            _ => None,
        }
    }
}

/// The ways to count a walk over 32- or 64-bit elements, from the best.
pub struct Counting {
    limits: Limits,
    /// The shared memory that is kept for the outliers' counters.
    reserved: usize,
    walk: Walk<1>,
    pub kernels: Counters,
    pub bins: usize,
}

impl Counting {
    pub fn new(
        limits: &Limits,
        kernels: Counters,
        walk: Walk<1>,
        bins: usize,
        tallies_outliers: bool,
    ) -> Self {
        let reserved = if tallies_outliers { OutlierTally::SHARED_BYTES } else { 0 };
        let shared_bytes_per_block = limits.shared_bytes_per_block - reserved;
        Self { limits: Limits { shared_bytes_per_block, ..*limits }, reserved, walk, kernels, bins }
    }

    pub fn replicated(
        &self,
        binner: impl Fn(usize) -> Binner,
    ) -> Option<Launch<CountArgs<ReplicatedPlan>>> {
        let plan = replicated(&self.limits, self.bins, self.walk.elements() as usize)?;
        Some(self.launch(self.kernels.replicated, binner, plan, plan.shared_bytes(CELL)))
    }

    pub fn partition(&self) -> Option<Partition> {
        Partition::of(&self.limits, &self.kernels.partition.entry, &self.walk, self.bins)
    }

    pub fn packed(&self, binner: impl Fn(usize) -> Binner) -> Launch<CountArgs<PackedPlan>> {
        let plan = packed(&self.limits, self.bins, self.walk.elements() as usize);
        self.launch(self.kernels.packed, binner, plan, plan.shared_bytes())
    }

    /// `binner` is told how much shared memory the strategy takes for itself.
    fn launch<Plan>(
        &self,
        kernel: &'static Kernel<CountArgs<Plan>>,
        binner: impl Fn(usize) -> Binner,
        plan: Plan,
        own_bytes: usize,
    ) -> Launch<CountArgs<Plan>> {
        let threads = threads_for(&self.walk, UNROLL);
        let shape = counting_shape(&self.limits, &kernel.entry, threads, own_bytes + self.reserved);
        Launch { kernel, shape, args: CountArgs { binner: binner(own_bytes), plan } }
    }

    /// The launch that writes a batch of a partition's lists.
    pub fn dealing(&self, lists: &Lists) -> LaunchShape {
        let kernel = &self.kernels.partition.entry;
        let threads = lists.tiles as usize * self.limits.block(kernel);
        self.limits.resident(kernel, threads, lists.shared_bytes() + self.reserved)
    }

    /// The launch that counts them.
    pub fn reading(&self, args: &ListArgs) -> LaunchShape {
        let (threads, bytes) =
            (vectors(&args.lists).div_ceil(UNROLL), args.plan().shared_bytes(CELL));
        in_groups(
            counting_shape(&self.limits, &histogram_lists.entry, threads, bytes),
            args.lists.bucket_bits,
        )
    }
}

/// One counter for each bin, and some copies, if that fits.
fn replicated(limits: &Limits, bins: usize, samples: usize) -> Option<ReplicatedPlan> {
    (bins <= tally_cells(limits, CELL)).then(|| replicate(limits, bins, CELL, samples))
}

/// Half a word for each bin, in one group. If that does not fit or pay, none is held.
fn packed(limits: &Limits, bins: usize, samples: usize) -> PackedPlan {
    let held = bins.next_multiple_of(2);
    let pays = held <= samples.min(packed_cells(limits));
    PackedPlan { cells: bins as u64, group_bits: 0, held: if pays { held as u32 } else { 0 } }
}

/// Half a word for each bit pattern, in as many groups as that takes.
fn grouped(limits: &Limits, patterns: usize, samples: usize) -> PackedPlan {
    let group_bits =
        patterns.div_ceil(packed_cells(limits)).next_power_of_two().ilog2().min(MOST_GROUP_BITS);
    let held = (patterns >> group_bits).min(packed_cells(limits)) as u32;
    let (group_bits, held) = if samples < held as usize { (0, 0) } else { (group_bits, held) };
    PackedPlan { cells: patterns as u64, group_bits, held }
}

/// A launch with the same number of blocks, at least one, for each of `2^group_bits` groups.
fn in_groups(shape: LaunchShape, group_bits: u32) -> LaunchShape {
    LaunchShape { blocks: (shape.blocks >> group_bits).max(1) << group_bits, ..shape }
}

/// How to count by way of lists.
pub struct Partition {
    /// Those of a whole batch, with no memory yet.
    pub lists: Lists,
    pub tiles: usize,
}

impl Partition {
    /// `None` if packed counters or atomics on the output would do better.
    fn of(limits: &Limits, kernel: &Entry, walk: &Walk<1>, bins: usize) -> Option<Self> {
        let most_places = tally_cells(limits, CELL).min(u16::MAX.into());
        let deals = bins.div_ceil(BINS_PER_DEAL as usize);
        let buckets = deals.div_ceil(most_places / BINS_PER_DEAL as usize).next_power_of_two();
        let (threads, pack_len) = (limits.block(kernel), walk.pack_len as usize);
        let mean = threads * UNROLL * pack_len / buckets;
        let samples = walk.packs as usize * pack_len;
        if bins <= packed_cells(limits)
            || samples < SAMPLES_PER_LISTED_BIN * bins
            || mean < SHORTEST_LIST
        {
            return None;
        }
        let vectors_per_list = (mean + LIST_SLACK * mean.isqrt()).div_ceil(ENTRIES_PER_VECTOR);
        let tiles = (walk.packs as usize).div_ceil(threads * UNROLL);
        let most_tiles =
            BATCH_BYTES.min(limits.launch_reach) / (buckets * vectors_per_list * VECTOR_BYTES);
        let lists = Lists {
            vectors: global(0),
            vectors_per_list: Divisor::new(vectors_per_list),
            tiles: tiles.div_ceil(tiles.div_ceil(most_tiles.max(1))) as u32,
            bucket_bits: buckets.ilog2(),
            places: deals.div_ceil(buckets) as u32 * BINS_PER_DEAL,
        };
        (lists.shared_bytes() <= limits.shared_bytes_per_block).then_some(Self { lists, tiles })
    }
}

/// The vectors in all the lists of a batch.
pub fn vectors(lists: &Lists) -> usize {
    (lists.tiles as usize * lists.vectors_per_list.get() as usize) << lists.bucket_bits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::space::{Axis, Space};
    use twinops_kernels::ops::histogram::count::histogram_partition_f32;

    const SAMPLES: usize = 1 << 28;

    #[test]
    fn counters_get_leaner_as_bins_grow() {
        let h100 = &Limits::H100;
        assert_eq!(replicated(h100, 256, SAMPLES), Some(ReplicatedPlan { cells: 256, copies: 32 }));
        assert_eq!(
            replicated(h100, 50_000, SAMPLES),
            Some(ReplicatedPlan { cells: 50_000, copies: 1 })
        );
        assert_eq!(replicated(h100, 65_535, SAMPLES), None);
        assert_eq!(packed(h100, 65_535, SAMPLES).held, 65_536);
        assert_eq!(packed(h100, 200_000, SAMPLES).held, 0);
        assert_eq!(grouped(h100, 65_536, SAMPLES).group_bits, 0);
        assert_eq!(grouped(&Limits::TURING, 65_536, SAMPLES).group_bits, 2);
    }

    #[test]
    fn lists_serve_millions_of_bins_in_bounded_scratch_memory() {
        let walk = Space::new([256], [Axis { len: SAMPLES, strides: [4] }]).walk([4], 4);
        let partition =
            |bins| Partition::of(&Limits::H100, &histogram_partition_f32.entry, &walk, bins);
        for bins in [200_000, 1_000_000, 7_000_000] {
            let lists = partition(bins).expect("within the lists' range").lists;
            assert!((lists.places as usize) << lists.bucket_bits >= bins);
            assert!(vectors(&lists) * VECTOR_BYTES <= BATCH_BYTES);
        }
        assert!(partition(100_000).is_none() && partition(100_000_000).is_none());
    }
}
