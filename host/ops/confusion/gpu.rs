//! A confusion matrix as kernel launches.

use super::Request;
use super::labels::Refuses;
use super::plan::Family;
use crate::checks::settle_deferred;
use crate::common::fault::{Check, checked};
use crate::common::tally::gpu::{cells, counting_shape};
use crate::layout::indexing::threads_for;
use crate::{DType, Result, Tensor, ViewMut};
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_device::reduce;
use twinops_kernels::ops::confusion::count::{CountArgs, SurveyArgs, confusion_survey};
use twinops_kernels::ops::confusion::fault::{InClasses, confusion_screen};
use twinops_kernels::ops::confusion::samples::Samples;
use twinops_runtime::{Gpu, Watch};

/// Calls `launch` with the samples of each piece, and the kernels that can read them.
fn for_each_piece(
    gpu: &Gpu,
    request: &Request<'_>,
    alarm: Alarm,
    launch: impl Fn(&Family, Samples) -> twinops_runtime::Result<()>,
) -> twinops_runtime::Result<()> {
    let [labels, predictions] = [request.labels, request.predictions].map(Tensor::dtype);
    let (weights, classes) = (request.weights.map(Tensor::dtype), request.classes);
    let (family, renamings) = match request.renamings() {
        Some(renamings) => (Family::renaming(weights), renamings),
        None => (Family::of([labels, predictions], weights, classes.count), Default::default()),
    };
    let sizes = [labels.size(), predictions.size(), weights.map_or(0, DType::size)];
    let dtypes = [labels, predictions, weights.unwrap_or(DType::Bool)];
    request.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        launch(
            &family,
            Samples { walk: piece.walk(sizes, family.pack_len), dtypes, classes, alarm, renamings },
        )
    })
}

/// The largest label or prediction plus one, over the samples that are not ignored; 0 with none.
pub(super) fn count_classes(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<u32> {
    gpu.check_not_capturing("inferring the number of classes")?;
    let needed = gpu.zeroed_buffer(size_of::<u64>())?;
    checked(
        gpu,
        || request.in_range(),
        |watch| {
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
                        gpu.launch(
                            &confusion_survey,
                            shape,
                            &SurveyArgs { samples, classes: needed.global() },
                        )
                    }
                },
            )
        },
    )?;
    settle_deferred()?;
    // SAFETY: the buffer is alive, and was zeroed.
    Ok(unsafe { gpu.read::<u64>(needed.global()) }? as u32)
}

/// Overwrites `out`, which is contiguous.
pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>, out: ViewMut<'_>) -> Result<()> {
    // SAFETY: the output is contiguous and borrowed exclusively.
    unsafe { gpu.fill_zero(out.address, out.byte_len()) }?;
    add_checked(gpu, request, out)
}

/// Adds the samples to `out`, which is contiguous, and fails if one is refused.
fn add_checked(gpu: &Arc<Gpu>, request: &Request<'_>, out: ViewMut<'_>) -> Result<()> {
    if request.refuses == Refuses::Nothing {
        return Ok(add(gpu, request, &out, Alarm::SILENT)?);
    }
    checked(
        gpu,
        || request.in_range(),
        |watch| add(gpu, request, &out, alarm_for(request.refuses, watch, || request.in_range())?),
    )
}

/// The alarm to count with. The counting kernels raise it for any stray, so if only fractions are
/// refused they get a silent one, and a pass of its own is queued to look for those.
pub(super) fn alarm_for(
    refuses: Refuses,
    watch: &Watch,
    check: impl FnOnce() -> Check<InClasses>,
) -> twinops_runtime::Result<Alarm> {
    match refuses {
        Refuses::Fractions => check().queue(&confusion_screen, watch).map(|()| Alarm::SILENT),
        _ => Ok(watch.alarm),
    }
}

/// Adds the samples to `out`, which is contiguous, and raises the alarm if one is a stray.
pub(super) fn add(
    gpu: &Gpu,
    request: &Request<'_>,
    out: &ViewMut<'_>,
    alarm: Alarm,
) -> twinops_runtime::Result<()> {
    for_each_piece(gpu, request, alarm, |family, samples| {
        let (classes, len) = (samples.classes.count as usize, samples.walk.elements() as usize);
        let (kernel, plan) = family.counter(&gpu.limits, classes, len);
        let threads = threads_for(&samples.walk, family.unroll);
        let shape = counting_shape(
            &gpu.limits,
            &kernel.entry,
            threads,
            plan.shared_bytes(family.cell_size),
        );
        // SAFETY: the family reads these samples, the kernel is the plan's, and the output has a
        // cell of the weights' kind for each pair of classes.
        unsafe { gpu.launch(kernel, shape, &CountArgs { samples, matrix: cells(out), plan }) }
    })
}
