//! Counting 32- and 64-bit elements into their bins.

use super::bins::Target;
use crate::DType;
use crate::ops::histogram::plan::{self, Counting, Partition};
use std::sync::Arc;
use twinops_kernels::ops::histogram::binner::Binner;
use twinops_kernels::ops::histogram::count::{Counters, counters};
use twinops_kernels::ops::histogram::outliers::OutlierTally;
use twinops_kernels::ops::histogram::partition::{ListArgs, Lists, PartitionArgs, histogram_lists};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::walk::Walk;
use twinops_runtime::{Buffer, Error, Gpu, Result};

/// The bins must be settled. Calls `begun` once a launch has been queued. It does nothing for narrower
/// types, which are counted by pattern.
pub fn count_elements(
    gpu: &Arc<Gpu>,
    dtype: DType,
    walks: &[Walk<1>],
    target: Target,
    begun: &mut dyn FnMut(),
) -> Result<()> {
    let Some(kernels) = counters(dtype, target.bins.edge_type.dtype()) else {
        return Ok(());
    };
    for &walk in walks {
        count_walk(gpu, kernels, walk, target, begun)?;
        begun();
    }
    Ok(())
}

fn count_walk(
    gpu: &Arc<Gpu>,
    kernels: Counters,
    walk: Walk<1>,
    Target { binning, counts, bins, outliers }: Target,
    begun: &mut dyn FnMut(),
) -> Result<()> {
    let counting =
        Counting::new(&gpu.limits, kernels, walk, bins.count as usize, outliers.address() != 0);
    // The outliers' counters follow the strategy's own.
    let binner = |own_bytes: usize| {
        let outliers = OutlierTally { totals: outliers, offset: own_bytes as u32 };
        Binner { walk, binning, counts, outliers }
    };
    if let Some(launch) = counting.replicated(binner) {
        // SAFETY: the kernel is this dtype's, the binning is queued, and the plan has a cell
        // for each bin.
        return unsafe { launch.on(gpu) };
    }
    if let Some(partition) = counting.partition() {
        match gpu.buffer(plan::vectors(&partition.lists) * VECTOR_BYTES) {
            Err(Error::OutOfMemory { .. }) => {}
            memory => {
                let binner = binner(partition.lists.shared_bytes());
                return through_lists(gpu, &counting, partition, binner, &memory?, begun);
            }
        }
    }
    let launch = counting.packed(binner);
    // SAFETY: as above, and the plan has one group.
    unsafe { launch.on(gpu) }
}

fn through_lists(
    gpu: &Gpu,
    counting: &Counting,
    Partition { lists, tiles }: Partition,
    binner: Binner,
    memory: &Buffer,
    begun: &mut dyn FnMut(),
) -> Result<()> {
    (0..tiles as u32).step_by(lists.tiles as usize).try_for_each(|first_tile| {
        let lists = Lists {
            vectors: memory.global(),
            tiles: lists.tiles.min(tiles as u32 - first_tile),
            ..lists
        };
        let args = PartitionArgs { binner, bins: counting.bins as u32, lists, first_tile };
        let list_args = ListArgs { lists, binning: binner.binning, counts: binner.counts };
        // SAFETY: the plan's tiles are for blocks of this size, and the memory holds a batch.
        unsafe {
            gpu.launch(counting.kernels.partition, counting.dealing(&lists), &args)?;
            begun();
            gpu.launch(&histogram_lists, counting.reading(&list_args), &list_args)
        }
    })
}
