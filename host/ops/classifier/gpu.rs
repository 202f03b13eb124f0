//! The passes over a classifier's scores as kernel launches.

use super::{Slotted, Sorted};
use crate::common::tally::located::{Kernels, Samples};
use crate::{DType, Result, Tensor, ViewMut};
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::ops::classifier::Types;
use twinops_kernels::ops::classifier::exact::{
    self, AreasArgs, Keying, SplitArgs, Sums, classifier_split,
};
use twinops_kernels::ops::classifier::grid::{Grid, classifier_count, classifier_count_paged};
use twinops_kernels::ops::classifier::ranks::{self, RanksArgs, classifier_ranks};
use twinops_kernels::ops::classifier::reliability::{Bins, WORDS, classifier_reliability};
use twinops_runtime::{Gpu, global};

const LANES: usize = WARP_SIZE as usize;
/// The runs that a thread sweeps. Few, since positives that lie far apart take much longer than others.
const MOST_TURNS: usize = 4;

pub(super) fn count(
    gpu: &Arc<Gpu>,
    grid: Grid,
    samples: &Samples<'_>,
    table: ViewMut<'_>,
    is_checked: bool,
) -> Result<bool> {
    let watch = (!is_checked).then(|| gpu.watch()).transpose()?;
    let alarm = watch.as_ref().map_or(Alarm::SILENT, |watch| watch.alarm);
    let kernels = Kernels { alarm, ..Kernels::new(grid, [&classifier_count; 3]) };
    // SAFETY: everything is on this GPU, and the table is the grid's.
    unsafe { samples.count_on_gpu(gpu, table, &kernels, &classifier_count_paged) }?;
    Ok(!watch.map_or(Ok(false), |watch| watch.wait_for_verdict())?)
}

pub(super) fn reliability(
    gpu: &Arc<Gpu>,
    batch: Slotted<'_>,
    bins: Bins,
) -> Result<Option<Vec<u64>>> {
    let len = (bins.count * WORDS) as usize;
    let mut words = Tensor::zeroed(batch.op, batch.scores.device(), DType::U64, &[len])?;
    let copies = 1 << (gpu.limits.shared_cells(size_of::<u32>()) / len).clamp(1, LANES).ilog2();
    let (watch, room) = (gpu.watch()?, [copies, copies * len * size_of::<u32>()]);
    // SAFETY: everything is on this GPU, and the words and the shared memory are the bins'.
    unsafe {
        batch.samples(len)?.visit_on_gpu(
            gpu,
            (&classifier_reliability, bins),
            words.view_mut(),
            room,
            watch.alarm,
        )
    }?;
    let words = words.to_vec()?;
    Ok((!watch.wait_for_verdict()?).then_some(words))
}

/// The number of positives.
pub(super) fn split(
    gpu: &Arc<Gpu>,
    batch: Slotted<'_>,
    keying: Keying,
    keys: &mut Tensor,
) -> Result<Option<usize>> {
    let copy = |x: &Tensor| (!x.is_contiguous()).then(|| x.to_contiguous()).transpose();
    let copies = [copy(batch.scores)?, copy(batch.slots)?];
    let (watch, filled) = (gpu.watch()?, gpu.zeroed_buffer(size_of::<u64>())?);
    let args = SplitArgs {
        keying,
        scores: global(copies[0].as_ref().unwrap_or(batch.scores).address),
        slots: global(copies[1].as_ref().unwrap_or(batch.slots).address),
        len: keys.len() as u32,
        keys: global(keys.address),
        filled: filled.global(),
        alarm: watch.alarm,
    };
    let shape = gpu.limits.resident(&classifier_split.entry, keys.len().div_ceil(exact::UNROLL), 0);
    // SAFETY: the inputs are contiguous, with a key for each, and the count is ours.
    let counts = unsafe {
        gpu.launch(&classifier_split, shape, &args)?;
        gpu.read::<u64>(filled.global())?
    };
    Ok((!watch.wait_for_verdict()?).then_some(counts as u32 as usize))
}

pub(super) fn sums(
    gpu: &Gpu,
    op: &'static str,
    &Sorted { lists, ref keys }: &Sorted,
) -> Result<Vec<Sums>> {
    let sums = Tensor::zeroed(op, keys.device(), DType::U64, &[lists.keying.classes as usize, 4])?;
    let kernel = if lists.keying.size == 4 {
        &exact::classifier_areas_4
    } else {
        &exact::classifier_areas_8
    };
    let runs = lists.positives.div_ceil(exact::RUN).max(1) as usize;
    let turns =
        runs.div_ceil(gpu.limits.multiprocessors * gpu.limits.block(&kernel.entry)).min(MOST_TURNS);
    let (shape, share) = (
        gpu.limits.covering(&kernel.entry, runs.div_ceil(turns), 0),
        (turns * LANES) as u32 * exact::RUN,
    );
    // SAFETY: the keys are the lists', and each class has its sums.
    unsafe {
        gpu.launch(
            kernel,
            shape,
            &AreasArgs { lists, keys: global(keys.address), share, sums: global(sums.address) },
        )
    }?;
    Ok(sums.to_vec()?.as_chunks().0.to_vec())
}

pub(super) fn ranks(
    gpu: &Gpu,
    types: Types,
    labels: &Tensor,
    scores: &Tensor,
    out: &mut Tensor,
) -> Result<()> {
    let (classes, strides) =
        (scores.shape()[1], [scores.byte_stride(0), scores.byte_stride(1), labels.byte_stride(0)]);
    // Neighbouring lanes read neighbouring scores.
    let team = if strides[0].abs() < strides[1].abs() {
        1
    } else {
        classes.div_ceil(ranks::UNROLL).next_power_of_two().min(LANES)
    };
    let args = RanksArgs {
        types,
        scores: global(scores.address),
        labels: global(labels.address),
        strides: strides.map(|stride| stride as i64),
        samples: out.len() as u64,
        classes: classes as u32,
        team_bits: team.ilog2(),
        ranks: global(out.address),
    };
    // SAFETY: the arguments describe the tensors, and the output is new.
    Ok(unsafe {
        gpu.launch(
            &classifier_ranks,
            gpu.limits.resident(&classifier_ranks.entry, out.len() * team, 0),
            &args,
        )
    }?)
}
