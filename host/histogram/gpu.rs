//! A histogram as kernel launches. None waits for the host, even when the range is the data's.

use super::plan::{self, Counting, Partition, Patterns};
use super::{OP, Request, too_many_bins};
use crate::gpu::indexing::threads_for;
use crate::gpu::tally::cells;
use crate::gpu::{Buffer, Gpu, Watch, feed, global, settle_deferred};
use crate::space::Space;
use crate::tensor::layout::Shape;
use crate::{DType, Error, Result, Tensor, ViewMut};
use std::cmp::Reverse;
use std::sync::Arc;
use twinops_kernels::device::Global;
use twinops_kernels::histogram::binning::{Binning, Bins};
use twinops_kernels::histogram::count::{self, CountArgs, Counters, Job};
use twinops_kernels::histogram::edges::{EdgesArgs, Range, histogram_edges};
use twinops_kernels::histogram::extremes::{Extremes, KeyRange, Order};
use twinops_kernels::histogram::outliers::OutlierTally;
use twinops_kernels::histogram::partition::{ListArgs, Lists, PartitionArgs, histogram_lists};
use twinops_kernels::histogram::patterns::{
    self, FoldArgs, PatternArgs, TableRangeArgs, histogram_table_fold,
};
use twinops_kernels::histogram::range::{self, RangeArgs};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::reduce;
use twinops_kernels::tally::Cells;
use twinops_kernels::walk::Walk;

/// Fills `counts`, which is contiguous, and `edges`.
pub(super) fn run(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    counts: ViewMut<'_>,
    edges: ViewMut<'_>,
) -> Result<()> {
    let Request { x, bins, binning } = *request;
    let steps = Steps::new(gpu, x.dtype(), binning.is_none())?;
    let target = Target::new(steps.binning(), &counts, bins);
    let walks = steps.walks(x);
    steps.count_patterns(&walks)?;
    let fill = |range| {
        settle_bins(gpu, range, target, &edges)?;
        steps.count_elements(&walks, target, &mut || ())?;
        steps.fold_patterns(target)
    };
    let Some(binning) = binning else {
        let check = request.finite().otherwise(move |report| too_many_bins(OP, bins, report.range));
        return gpu.checked(check, |&Watch { alarm, .. }| {
            steps.find_range(&walks, KeyRange::ALL)?;
            fill(Range::OfData { bins, dtype: x.dtype(), extremes: steps.extremes(), alarm })
        });
    };
    fill(Range::Given(binning))
}

/// Of a tensor that is not empty. Waits for the device.
pub(super) fn extremes(gpu: &Arc<Gpu>, x: &Tensor, among: KeyRange) -> Result<Extremes> {
    let steps = Steps::new(gpu, x.dtype(), true)?;
    let walks = steps.walks(x);
    steps.count_patterns(&walks)?;
    steps.find_range(&walks, among)?;
    settle_deferred()?;
    // SAFETY: the extremes are in the scratch memory, which was zeroed.
    unsafe { gpu.read(steps.extremes()) }
}

/// What an accumulator keeps on its device beside its cells: an `i64` for each bin, then one for each
/// kind of outlier.
pub(super) struct Accumulation {
    gpu: Arc<Gpu>,
    binning: Buffer,
    bins: Bins,
}

impl Accumulation {
    /// Fills `edges`. The binning's must increase.
    pub fn new(
        gpu: &Arc<Gpu>,
        binning: Binning,
        cells: &Tensor,
        edges: ViewMut<'_>,
    ) -> Result<Self> {
        let bins = binning.bins;
        let new = Self { gpu: gpu.clone(), binning: gpu.buffer(size_of::<Binning>())?, bins };
        let target = Target::new(new.binning.global(), cells, bins);
        settle_bins(gpu, Range::Given(binning), target, &edges)?;
        Ok(new)
    }

    /// Counts `x`, which is on this device or the CPU. Calls `begun` once `cells` has changed.
    pub fn add(&self, x: &Tensor, cells: ViewMut<'_>, begun: &mut dyn FnMut()) -> Result<()> {
        let steps = Steps::new(&self.gpu, x.dtype(), false)?;
        let target = Target::new(self.binning.global(), &cells, self.bins);
        // Order does not matter, so let each chunk be one stretch of the host's memory.
        let mut axes: Shape = (0..x.shape().len()).collect();
        axes.sort_by_key(|&axis| Reverse(x.strides()[axis].unsigned_abs()));
        feed(cells.device(), [&*x.permute(&axes)?], [None], |[chunk], _| {
            let walks = steps.walks(chunk);
            steps.count_patterns(&walks)?;
            steps.count_elements(&walks, target, begun)
        })?;
        steps.fold_patterns(target)
    }
}

/// Where elements are counted.
#[derive(Clone, Copy)]
struct Target {
    binning: Global<Binning>,
    counts: Cells,
    bins: Bins,
    /// The cells after the bins, or null if there are none.
    outliers: Global<u64>,
}

impl Target {
    fn new(binning: Global<Binning>, out: &Tensor, bins: Bins) -> Self {
        let outliers = if out.len() as u64 > bins.count {
            global(out.address).add(bins.count)
        } else {
            global(0)
        };
        Self { binning, counts: cells(out), bins, outliers }
    }
}

/// Writes the binning and the edges, and clears the bins.
fn settle_bins(gpu: &Gpu, range: Range, target: Target, edges: &Tensor) -> Result<()> {
    let shape = gpu.limits.resident(&histogram_edges.entry, edges.len(), 0);
    let Target { binning, counts, .. } = target;
    let args = EdgesArgs { range, binning, edges: global(edges.address), counts };
    // SAFETY: the edges and counts are contiguous, and were made for these bins.
    unsafe { gpu.run(&histogram_edges, shape, &args) }
}

/// The steps of one histogram, to be taken in the order in which they are written. Those for
/// patterns do nothing for wide types, and that for elements does nothing for narrow ones.
struct Steps<'a> {
    gpu: &'a Arc<Gpu>,
    dtype: DType,
    /// The size of the table of bit patterns, or 0 for types too wide for one.
    patterns: usize,
    /// That table, the extremes and the binning.
    scratch: Buffer,
}

impl<'a> Steps<'a> {
    fn new(gpu: &'a Arc<Gpu>, dtype: DType, finds_range: bool) -> Result<Self> {
        let patterns = plan::pattern_count(dtype);
        let bytes = patterns * size_of::<u64>() + size_of::<Extremes>() + size_of::<Binning>();
        let scratch =
            if patterns > 0 || finds_range { gpu.zeroed_buffer(bytes) } else { gpu.buffer(bytes) }?;
        Ok(Self { gpu, dtype, patterns, scratch })
    }

    fn extremes(&self) -> Global<Extremes> {
        self.scratch.global::<u64>().add(self.patterns as u64).cast()
    }

    fn binning(&self) -> Global<Binning> {
        self.extremes().add(1u32).cast()
    }

    fn walks(&self, x: &Tensor) -> Vec<Walk<1>> {
        let size = self.dtype.size();
        let pieces = Space::of(x.shape(), [Some(x)]).in_memory_order().pieces(&self.gpu.limits);
        pieces.iter().map(|piece| piece.walk([size], VECTOR_BYTES / size)).collect()
    }

    fn count_patterns(&self, walks: &[Walk<1>]) -> Result<()> {
        let gpu = self.gpu;
        let table = Cells { first: self.scratch.global(), size: size_of::<u64>() as u32 };
        // SAFETY: the plan is for this walk and dtype, and the table has a cell for each pattern.
        walks.iter().try_for_each(|&walk| unsafe {
            match Patterns::of(&gpu.limits, self.dtype, &walk) {
                Some(Patterns::Bytes(launch)) => gpu.run(
                    launch.kernel,
                    launch.shape,
                    &PatternArgs { walk, table, plan: launch.plan },
                ),
                Some(Patterns::Halves(launch)) => gpu.run(
                    launch.kernel,
                    launch.shape,
                    &PatternArgs { walk, table, plan: launch.plan },
                ),
                None => Ok(()),
            }
        })
    }

    fn find_range(&self, walks: &[Walk<1>], among: KeyRange) -> Result<()> {
        let kernel = match (self.dtype.size(), among) {
            (4, KeyRange::ALL) => &range::histogram_range_32,
            (8, KeyRange::ALL) => &range::histogram_range_64,
            (4, _) => &range::histogram_range_among_32,
            (8, _) => &range::histogram_range_among_64,
            _ => {
                let (kernel, threads) =
                    (&patterns::histogram_table_range, self.patterns / patterns::RANGE_UNROLL);
                let shape = self.gpu.limits.covering(&kernel.entry, threads, reduce::SHARED_BYTES);
                let (table, dtype, out) = (self.scratch.global(), self.dtype, self.extremes());
                // SAFETY: the table is this dtype's, and the extremes were zeroed.
                return unsafe {
                    self.gpu.run(kernel, shape, &TableRangeArgs { table, dtype, among, out })
                };
            }
        };
        walks.iter().try_for_each(|&walk| {
            let threads = threads_for(&walk, range::UNROLL);
            let shape = self.gpu.limits.resident(&kernel.entry, threads, reduce::SHARED_BYTES);
            let args =
                RangeArgs { walk, order: Order::of(self.dtype), out: self.extremes(), among };
            // SAFETY: the kernel is for elements of this size, and the extremes were zeroed.
            unsafe { self.gpu.run(kernel, shape, &args) }
        })
    }

    /// The bins must be settled. Calls `begun` once a launch has been queued.
    fn count_elements(
        &self,
        walks: &[Walk<1>],
        target: Target,
        begun: &mut dyn FnMut(),
    ) -> Result<()> {
        let Some(kernels) = count::counters(self.dtype, target.bins.edge_type.dtype()) else {
            return Ok(());
        };
        for &walk in walks {
            self.count_walk(kernels, walk, target, begun)?;
            begun();
        }
        Ok(())
    }

    fn count_walk(
        &self,
        kernels: Counters,
        walk: Walk<1>,
        Target { binning, counts, bins, outliers }: Target,
        begun: &mut dyn FnMut(),
    ) -> Result<()> {
        let gpu = self.gpu;
        let counting =
            Counting::new(&gpu.limits, kernels, walk, bins.count as usize, outliers.address() != 0);
        // The outliers' counters follow the strategy's own.
        let job = |own_bytes: usize| {
            let outliers = OutlierTally { totals: outliers, offset: own_bytes as u32 };
            Job { walk, binning, counts, outliers }
        };
        if let Some(launch) = counting.replicated() {
            let args = CountArgs { job: job(counting.own_bytes(launch.shape)), plan: launch.plan };
            // SAFETY: the kernel is this dtype's, the binning is queued, and the plan has a cell
            // for each bin.
            return unsafe { gpu.run(launch.kernel, launch.shape, &args) };
        }
        if let Some(partition) = counting.partition() {
            match gpu.buffer(plan::vectors(&partition.lists) * VECTOR_BYTES) {
                Err(Error::OutOfMemory { .. }) => {}
                memory => {
                    let job = job(partition.lists.shared_bytes());
                    return self.through_lists(&counting, partition, job, &memory?, begun);
                }
            }
        }
        let launch = counting.packed();
        let args = CountArgs { job: job(counting.own_bytes(launch.shape)), plan: launch.plan };
        // SAFETY: as above, and the plan has one group.
        unsafe { gpu.run(launch.kernel, launch.shape, &args) }
    }

    fn through_lists(
        &self,
        counting: &Counting,
        Partition { lists, tiles }: Partition,
        job: Job,
        memory: &Buffer,
        begun: &mut dyn FnMut(),
    ) -> Result<()> {
        (0..tiles as u32).step_by(lists.tiles as usize).try_for_each(|first_tile| {
            let lists = Lists {
                vectors: memory.global(),
                tiles: lists.tiles.min(tiles as u32 - first_tile),
                ..lists
            };
            let args = PartitionArgs { job, bins: counting.bins as u32, lists, first_tile };
            let list_args = ListArgs { lists, binning: job.binning, counts: job.counts };
            // SAFETY: the plan's tiles are for blocks of this size, and the memory holds a batch.
            unsafe {
                self.gpu.run(counting.kernels.partition, counting.dealing(&lists), &args)?;
                begun();
                self.gpu.run(&histogram_lists, counting.reading(&list_args), &list_args)
            }
        })
    }

    /// The bins must be settled.
    fn fold_patterns(&self, Target { binning, counts, outliers, .. }: Target) -> Result<()> {
        if self.patterns == 0 {
            return Ok(());
        }
        let shape = self.gpu.limits.covering(&histogram_table_fold.entry, self.patterns, 0);
        let (table, dtype) = (self.scratch.global(), self.dtype);
        let args = FoldArgs { table, dtype, binning, counts, outliers };
        // SAFETY: the table's size and a block's are powers of two, so a grid with a thread for each
        // pattern is the table's size.
        unsafe { self.gpu.run(&histogram_table_fold, shape, &args) }
    }
}
