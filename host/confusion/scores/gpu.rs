//! A batch of scores as kernel launches, and taking any batch back out.

use super::plan::{Launch, Planner};
use crate::confusion::batch::Batch;
use crate::gpu::tally::cells;
use crate::gpu::{Gpu, Watch};
use crate::{Result, ViewMut};
use twinops_kernels::confusion::scores::general::confusion_undo;
use twinops_kernels::fault::Alarm;

/// Adds the batch to `totals`, and raises the alarm if it has a stray label.
pub fn add(gpu: &Gpu, batch: &Batch<'_>, totals: &ViewMut<'_>, alarm: Alarm) -> Result<()> {
    batch.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        let planner = Planner::new(&gpu.limits, batch, piece, cells(totals), alarm);
        // SAFETY: each launch is planned for this piece of the batch, which is on the device, and
        // the totals have a cell for each pair of classes.
        unsafe {
            match planner.launch() {
                Launch::Planes(kernel, shape, args) => gpu.run(kernel, shape, &args),
                Launch::ShortRows(kernel, shape, args) => gpu.run(kernel, shape, &args),
                Launch::LongRows(kernel, shape, args) => gpu.run(kernel, shape, &args),
                Launch::General(kernel, shape, args) => gpu.run(kernel, shape, &args),
            }
        }
    })
}

/// Queues the subtraction of a batch of scores or predictions, which happens only if the alarm has
/// been raised by then.
pub fn undo(gpu: &Gpu, batch: &Batch<'_>, totals: &ViewMut<'_>, watch: &Watch) -> Result<()> {
    batch.samples().pieces(&gpu.limits).iter().try_for_each(|piece| {
        let planner = Planner::new(&gpu.limits, batch, piece, cells(totals), watch.alarm);
        let (shape, args) = planner.general(&confusion_undo.entry);
        // SAFETY: as in `add`, and a watch's alarm is not silent.
        unsafe { gpu.run(&confusion_undo, shape, &args) }
    })
}
