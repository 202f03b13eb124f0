//! A confusion matrix of exact sums, on either kind of device.

use super::labels::{Flaw, Refuses};
use super::renamer::renamed;
use super::{OP, Request, cpu, gpu};
use crate::checks::CheckQueue;
use crate::common::exact::RunningSums;
use crate::common::fault::checked;
use crate::common::tally::located::{Input, Kernels, Samples, Target};
use crate::layout::axes::Split;
use crate::{Result, Tensor};
use parking_lot::Mutex;
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_kernels::ops::confusion::classes::label_value;
use twinops_kernels::ops::confusion::fault::confusion_screen;
use twinops_kernels::ops::confusion::weighted::{
    Labelled, Renamed, confusion_renamed_sums_narrow, confusion_renamed_sums_wide,
    confusion_sums_narrow, confusion_sums_wide,
};
use twinops_kernels::pack::with_constant_dtype;
use twinops_kernels::tally::located::NOWHERE;
use twinops_runtime::Gpu;

/// Adds the weights, and fails if a sample is refused.
pub(super) fn run(request: &Request<'_>, target: Target<'_>) -> Result<()> {
    let samples = samples(request)?;
    let Some(gpu) = request.labels.device().gpu() else {
        return cpu::judge(request, on_cpu(request, &samples, target)?);
    };
    let add = |alarm| on_gpu(gpu, request, &samples, target, [alarm, Alarm::SILENT]);
    if request.refuses == Refuses::Nothing {
        return Ok(add(Alarm::SILENT)?);
    }
    checked(
        gpu,
        || request.in_range(),
        |watch| add(gpu::alarm_for(request.refuses, watch, || request.in_range())?),
    )
}

/// Adds the weights unless a sample is refused, which a pass of its own finds out. On a GPU the error then
/// goes to `checks`. `is_partial` is set for as long as a failure could leave some of them there.
pub(super) fn accumulate(
    request: &Request<'_>,
    sums: &mut RunningSums,
    checks: &mut CheckQueue,
    is_partial: &mut bool,
) -> Result<()> {
    let (samples, target) = (samples(request)?, Target::Running(sums));
    let Some(gpu) = request.labels.device().gpu() else {
        cpu::judge(request, Flaw::Fraction)?;
        *is_partial = true;
        return on_cpu(request, &samples, target).map(drop);
    };
    let watch = (request.refuses != Refuses::Nothing).then(|| gpu.watch()).transpose()?;
    watch.iter().try_for_each(|watch| request.in_range().queue(&confusion_screen, watch))?;
    *is_partial = true;
    on_gpu(
        gpu,
        request,
        &samples,
        target,
        [Alarm::SILENT, watch.as_ref().map_or(Alarm::SILENT, |watch| watch.alarm)],
    )?;
    watch.map_or(Ok(()), |watch| checks.push(request.in_range().pending(watch)?))
}

fn samples<'a>(request: &Request<'a>) -> Result<Samples<'a>> {
    let (split, side) =
        (Split::new(OP, request.labels.shape(), None)?, request.classes.count as usize);
    Ok(Samples::new(
        &split,
        [request.labels, request.predictions].map(Input::Elements),
        request.weights,
        side * side,
    ))
}

fn on_gpu(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    samples: &Samples<'_>,
    target: Target<'_>,
    [alarm, veto]: [Alarm; 2],
) -> twinops_runtime::Result<()> {
    let locator = Labelled {
        classes: request.classes,
        dtypes: [request.labels, request.predictions].map(Tensor::dtype),
    };
    if let Some(renamings) = request.renamings() {
        let (narrow, wide) = (&confusion_renamed_sums_narrow, &confusion_renamed_sums_wide);
        let kernels =
            Kernels::new(Renamed { labelled: locator, renamings }, [narrow, narrow, wide]);
        // SAFETY: as below, and the request borrows the tables, which are on this GPU too.
        return unsafe { samples.add_on_gpu(gpu, target, &Kernels { alarm, veto, ..kernels }) };
    }
    let kernels = Kernels::new(
        locator,
        [&confusion_sums_narrow, &confusion_sums_narrow, &confusion_sums_wide],
    );
    // SAFETY: everything is on this GPU, there are weights, and the locator reads only its inputs.
    unsafe { samples.add_on_gpu(gpu, target, &Kernels { alarm, veto, ..kernels }) }
}

/// Returns the worst of the samples.
fn on_cpu(request: &Request<'_>, samples: &Samples<'_>, target: Target<'_>) -> Result<Flaw> {
    let (worst, classes) = (Mutex::new(Flaw::None), request.classes);
    let [of_label, of_prediction] = request.renamings_on_cpu();
    samples.add_on_cpu(target, &|[labels, predictions], cells| {
        let mut flaw = Flaw::None;
        with_constant_dtype(
            request.labels.dtype(),
            #[inline(always)]
            |dtype| {
                cells
                    .iter_mut()
                    .zip(labels)
                    .for_each(|(cell, &bits)| *cell = renamed(of_label, label_value(dtype, bits)));
            },
        );
        with_constant_dtype(
            request.predictions.dtype(),
            #[inline(always)]
            |dtype| {
                for (cell, &bits) in cells.iter_mut().zip(predictions) {
                    let prediction = renamed(of_prediction, label_value(dtype, bits));
                    let place = cpu::place(classes, [*cell, prediction], &mut flaw);
                    *cell = place.map_or(NOWHERE, |[row, column]| {
                        (row * classes.count as usize + column) as u64
                    });
                }
            },
        );
        if flaw != Flaw::None {
            let mut worst = worst.lock();
            *worst = flaw.max(*worst);
        }
    })?;
    Ok(worst.into_inner())
}
