//! A confusion matrix as kernel launches.

use super::Request;
use super::labels::Refuses;
use super::plan::Family;
use crate::fault::Check;
use crate::gpu::indexing::threads_for;
use crate::gpu::tally::cells;
use crate::gpu::{Gpu, Watch, settle_deferred};
use crate::{DType, Result, Tensor, ViewMut};
use std::sync::Arc;
use twinops_kernels::confusion::count::{CountArgs, SurveyArgs, confusion_survey};
use twinops_kernels::confusion::fault::{InClasses, confusion_screen};
use twinops_kernels::confusion::samples::Samples;
use twinops_kernels::fault::Alarm;
use twinops_kernels::reduce;

/// Calls `launch` with the samples of each piece, and the kernels that can read them.
fn for_each_piece(
    gpu: &Gpu,
    request: &Request<'_>,
    alarm: Alarm,
    launch: impl Fn(&Family, Samples) -> Result<()>,
) -> Result<()> {
    let [labels, predictions] = [request.labels, request.predictions].map(Tensor::dtype);
    let (weights, classes) = (request.weights.map(Tensor::dtype), request.classes);
    let family = Family::of([labels, predictions], weights, classes.count);
    let sizes = [labels.size(), predictions.size(), weights.map_or(0, DType::size)];
    let dtypes = [labels, predictions, weights.unwrap_or(DType::Bool)];
    request.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        launch(&family, Samples { walk: piece.walk(sizes, family.lanes), dtypes, classes, alarm })
    })
}

/// The largest label or prediction plus one, over the samples that are not ignored; 0 with none.
pub(super) fn count_classes(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<u32> {
    let needed = gpu.zeroed_buffer(size_of::<u64>())?;
    gpu.checked(request.in_range(), |watch| {
        for_each_piece(
            gpu,
            &Request { weights: None, ..*request },
            watch.alarm,
            |family, samples| {
                let threads = threads_for(&samples.walk, family.unroll);
                let shape =
                    gpu.limits.resident(&confusion_survey.entry, threads, reduce::SHARED_BYTES);
                // SAFETY: with the most classes and no weights the packs are the kernel's, and the result
                // was zeroed.
                unsafe {
                    gpu.run(
                        &confusion_survey,
                        shape,
                        &SurveyArgs { samples, classes: needed.global() },
                    )
                }
            },
        )
    })?;
    settle_deferred()?;
    // SAFETY: the buffer is alive, and was zeroed.
    Ok(unsafe { gpu.read::<u64>(needed.global()) }? as u32)
}

/// Overwrites `out`, which is contiguous.
pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>, out: ViewMut<'_>) -> Result<()> {
    // SAFETY: the output is contiguous and borrowed exclusively.
    unsafe { gpu.fill_zero(out.address, out.byte_len()) }?;
    if request.refuses == Refuses::Nothing {
        return add(gpu, request, &out, Alarm::SILENT);
    }
    gpu.checked(request.in_range(), |watch| {
        add(gpu, request, &out, alarm_for(request.refuses, watch, || request.in_range())?)
    })
}

/// The alarm to count with. The counting kernels raise it for any stray, so if only fractions are
/// refused they get a silent one, and a pass of its own is queued to look for those.
pub(super) fn alarm_for(
    refuses: Refuses,
    watch: &Watch,
    check: impl FnOnce() -> Check<InClasses>,
) -> Result<Alarm> {
    match refuses {
        Refuses::Fractions => {
            watch.search(&confusion_screen, check().search).map(|()| Alarm::SILENT)
        }
        _ => Ok(watch.alarm),
    }
}

/// Adds the samples to `out`, which is contiguous, and raises the alarm if one is a stray.
pub(super) fn add(gpu: &Gpu, request: &Request<'_>, out: &ViewMut<'_>, alarm: Alarm) -> Result<()> {
    for_each_piece(gpu, request, alarm, |family, samples| {
        let (classes, len) = (samples.classes.count as usize, samples.walk.elements() as usize);
        let (kernel, plan) = family.counter(&gpu.limits, classes, len);
        let threads = threads_for(&samples.walk, family.unroll);
        let shape =
            gpu.limits.counting(&kernel.entry, threads, plan.shared_bytes(family.cell_size));
        // SAFETY: the family reads these samples, the kernel is the plan's, and the output has a
        // cell of the weights' kind for each pair of classes.
        unsafe { gpu.run(kernel, shape, &CountArgs { samples, matrix: cells(out), plan }) }
    })
}
