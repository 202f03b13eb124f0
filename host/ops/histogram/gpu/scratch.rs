//! What one histogram finds out on the way to its bins: the counts of bit patterns, and the extremes.

use super::bins::Target;
use crate::layout::indexing::threads_for;
use crate::layout::space::Space;
use crate::ops::histogram::plan::{self, Patterns};
use crate::{DType, Tensor};
use std::sync::Arc;
use twinops_device::{Global, reduce};
use twinops_kernels::keys::{Extremes, KeyRange, Order};
use twinops_kernels::ops::histogram::binning::Binning;
use twinops_kernels::ops::histogram::patterns::{
    self, FoldArgs, TableRangeArgs, histogram_table_fold,
};
use twinops_kernels::ops::histogram::range::{self, RangeArgs};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::tally::Cells;
use twinops_kernels::walk::Walk;
use twinops_runtime::{Buffer, Gpu, Result};

/// Its steps are to be taken in the order in which they are written. Those for patterns do nothing
/// for types of 32 and 64 bits.
pub struct Scratch<'a> {
    gpu: &'a Arc<Gpu>,
    dtype: DType,
    /// The size of the table of bit patterns, or 0 for types too wide for one.
    patterns: usize,
    /// That table, the extremes and the binning, if any of them is needed.
    memory: Option<Buffer>,
}

impl<'a> Scratch<'a> {
    pub fn new(gpu: &'a Arc<Gpu>, dtype: DType, finds_range: bool) -> Result<Self> {
        let patterns = plan::pattern_count(dtype);
        let bytes = patterns * size_of::<u64>() + size_of::<Extremes>() + size_of::<Binning>();
        let memory = (patterns > 0 || finds_range).then(|| gpu.zeroed_buffer(bytes)).transpose()?;
        Ok(Self { gpu, dtype, patterns, memory })
    }

    fn table(&self) -> Global<u64> {
        self.memory.as_ref().map_or(Global::new(0), Buffer::global)
    }

    pub fn extremes(&self) -> Global<Extremes> {
        self.table().add(self.patterns as u64).cast()
    }

    pub fn binning(&self) -> Global<Binning> {
        self.extremes().add(1u32).cast()
    }

    pub fn walks(&self, x: &Tensor) -> Vec<Walk<1>> {
        let size = self.dtype.size();
        let elements = Space::of(x.shape(), [Some(x)]).in_memory_order();
        let pieces = elements.pieces(&self.gpu.limits);
        pieces.iter().map(|piece| piece.walk([size], VECTOR_BYTES / size)).collect()
    }

    pub fn count_patterns(&self, walks: &[Walk<1>]) -> Result<()> {
        let gpu = self.gpu;
        let table = Cells { first: self.table().cast(), size: size_of::<u64>() as u32 };
        // SAFETY: the plan is for this walk and dtype, and the table has a cell for each pattern.
        walks.iter().try_for_each(|&walk| unsafe {
            match Patterns::of(&gpu.limits, self.dtype, walk, table) {
                Some(Patterns::Bytes(launch)) => launch.on(gpu),
                Some(Patterns::Halves(launch)) => launch.on(gpu),
                None => Ok(()),
            }
        })
    }

    pub fn find_range(&self, walks: &[Walk<1>], among: KeyRange) -> Result<()> {
        let kernel = match (self.dtype.size(), among) {
            (4, KeyRange::ALL) => &range::histogram_range_32,
            (8, KeyRange::ALL) => &range::histogram_range_64,
            (4, _) => &range::histogram_range_among_32,
            (8, _) => &range::histogram_range_among_64,
            _ => {
                let (kernel, threads) =
                    (&patterns::histogram_table_range, self.patterns / patterns::RANGE_UNROLL);
                let shape = self.gpu.limits.covering(&kernel.entry, threads, reduce::SHARED_BYTES);
                let (table, dtype, out) = (self.table(), self.dtype, self.extremes());
                // SAFETY: the table is this dtype's, and the extremes were zeroed.
                return unsafe {
                    self.gpu.launch(kernel, shape, &TableRangeArgs { table, dtype, among, out })
                };
            }
        };
        walks.iter().try_for_each(|&walk| {
            let threads = threads_for(&walk, range::UNROLL);
            let shape = self.gpu.limits.resident(&kernel.entry, threads, reduce::SHARED_BYTES);
            let args =
                RangeArgs { walk, order: Order::of(self.dtype), out: self.extremes(), among };
            // SAFETY: the kernel is for elements of this size, and the extremes were zeroed.
            unsafe { self.gpu.launch(kernel, shape, &args) }
        })
    }

    /// The bins must be settled.
    pub fn fold_patterns(&self, Target { binning, counts, outliers, .. }: Target) -> Result<()> {
        if self.patterns == 0 {
            return Ok(());
        }
        let shape = self.gpu.limits.covering(&histogram_table_fold.entry, self.patterns, 0);
        let (table, dtype) = (self.table(), self.dtype);
        let args = FoldArgs { table, dtype, binning, counts, outliers };
        // SAFETY: the table's size and a block's are powers of two, so a grid with a thread for each
        // pattern is the table's size.
        unsafe { self.gpu.launch(&histogram_table_fold, shape, &args) }
    }
}
