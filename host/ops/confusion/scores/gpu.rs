//! A batch of scores as kernel launches, and taking any batch back out.

use super::plan::{Planner, Strategy};
use crate::ViewMut;
use crate::common::fault::Check;
use crate::common::tally::gpu::cells;
use crate::ops::confusion::batch::Batch;
use twinops_device::alarm::Alarm;
use twinops_kernels::ops::confusion::fault::InClasses;
use twinops_kernels::ops::confusion::scores::general::{confusion_renamed_undo, confusion_undo};
use twinops_runtime::{Gpu, Result, Watch};

/// Adds the batch to `totals`, and raises the alarm if it has a stray label.
pub fn add(gpu: &Gpu, batch: &Batch<'_>, totals: &ViewMut<'_>, alarm: Alarm) -> Result<()> {
    batch.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        let planner = Planner::new(&gpu.limits, batch, piece, cells(totals), alarm);
        // SAFETY: each launch is planned for this piece of the batch, which is on the device, and
        // the totals have a cell for each pair of classes. A renamer has a column for every argmax.
        unsafe {
            match planner.strategy() {
                Strategy::Planes(launch) => launch.on(gpu),
                Strategy::ShortRows(launch) => launch.on(gpu),
                Strategy::LongRows(launch) => launch.on(gpu),
                Strategy::General(launch) => launch.on(gpu),
            }
        }
    })
}

/// Queues the subtraction of a batch of scores or predictions, which happens only if the alarm has
/// been raised by then. Its first stray is then reported too, so the check needs no search.
pub fn undo(
    gpu: &Gpu,
    batch: &Batch<'_>,
    totals: &ViewMut<'_>,
    watch: &Watch,
) -> Result<Check<InClasses>> {
    let check = batch.in_range();
    let kernel = if batch.renamer.is_some() { &confusion_renamed_undo } else { &confusion_undo };
    batch.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        let planner = Planner::new(&gpu.limits, batch, piece, cells(totals), watch.alarm);
        // SAFETY: as in `add`, and a watch's alarm is not silent.
        unsafe { planner.undo(kernel, check.search(watch)).on(gpu) }
    })?;
    Ok(check.searching_unless(true))
}
