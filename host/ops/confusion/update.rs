//! Counting a batch into an accumulator's totals, and taking it back out if it has a bad label.

use super::batch::{Batch, OP};
use super::labels::Refuses;
use super::{cpu, gpu, scores};
use crate::checks::CheckQueue;
use crate::common::feed::feed;
use crate::common::tally::cpu::Table;
use crate::{Device, Error, Result, ViewMut};
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_runtime::{Gpu, Watch};

impl Batch<'_> {
    /// Adds the batch to `totals`, unless it is bad. On a GPU, its error then goes to `checks`.
    /// `is_partial` is set for as long as a failure could leave some of it there.
    pub fn count(
        &self,
        totals: ViewMut<'_>,
        checks: &mut CheckQueue,
        is_partial: &mut bool,
    ) -> Result<()> {
        let device = totals.device().clone();
        for input in [self.labels, self.predictions].iter().filter(|x| !x.device().is_cpu()) {
            device.check_same(OP, input.device())?;
        }
        match device.gpu() {
            _ if self.labels.is_empty() => Ok(()),
            Some(gpu) => self.count_on_gpu(gpu, &totals, checks, is_partial),
            None => self.count_on_cpu(totals, is_partial),
        }
    }

    fn count_on_cpu(&self, mut totals: ViewMut<'_>, is_partial: &mut bool) -> Result<()> {
        *is_partial = true;
        let worst = match self.class_axis {
            Some(_) => scores::cpu::add(self, Table::of(totals.view_mut())),
            None => cpu::add(&self.request(), Table::of(totals.view_mut())),
        }?;
        let error = self.refuses.includes(worst).then(|| self.first_error()).transpose()?;
        let Some(error) = error.flatten() else { return Ok(()) };
        match self.class_axis {
            Some(_) => scores::cpu::subtract(self, Table::of(totals.view_mut())),
            None => cpu::subtract(&self.request(), Table::of(totals.view_mut())),
        }?;
        *is_partial = false;
        Err(error)
    }

    /// The error for the first stray, from copies of what is not on the CPU.
    fn first_error(&self) -> Result<Option<Error>> {
        let [labels, predictions] = self.judged();
        labels.with_on_cpu(|labels| {
            predictions.with_on_cpu(|predictions| {
                let check = self.in_range_of([labels, predictions]);
                // SAFETY: both are on the CPU, and borrowed.
                Ok(unsafe { check.first_error_on_cpu() })
            })
        })
    }

    fn count_on_gpu(
        &self,
        gpu: &Arc<Gpu>,
        totals: &ViewMut<'_>,
        checks: &mut CheckQueue,
        is_partial: &mut bool,
    ) -> Result<()> {
        let mut add = |chunk: &Batch<'_>, alarm| {
            *is_partial = true;
            match self.class_axis {
                Some(_) => scores::gpu::add(gpu, chunk, totals, alarm),
                None => gpu::add(gpu, &chunk.request(), totals, alarm),
            }
        };
        if self.refuses == Refuses::Nothing {
            return self.for_each_chunk(totals.device(), |chunk| Ok(add(chunk, Alarm::SILENT)?));
        }
        let undo = |chunk: &Batch<'_>, watch: &Watch| scores::gpu::undo(gpu, chunk, totals, watch);
        let mut watch = Some(gpu.watch()?);
        self.for_each_chunk(totals.device(), |chunk| {
            let is_whole = chunk.labels.len() == self.labels.len();
            let alarm = |watch| gpu::alarm_for(self.refuses, watch, || chunk.in_range());
            watch.iter().try_for_each(|watch| add(chunk, alarm(watch)?))?;
            let Some(watch) = watch.take_if(|_| is_whole) else { return Ok(()) };
            checks.push(undo(chunk, &watch)?.pending(watch)?)
        })?;
        // The chunks of a longer batch are gone from the device, so its verdict cannot be put off.
        if let Some(watch) = watch
            && watch.wait_for_verdict()?
        {
            self.for_each_chunk(totals.device(), |chunk| Ok(undo(chunk, &watch).map(drop)?))?;
            checks.push_failure(self.first_error()?.unwrap_or_else(|| Error::changed(OP)))?;
        }
        Ok(())
    }

    /// Visits the batch on `device`: all at once, unless it has to be streamed there.
    fn for_each_chunk(
        &self,
        device: &Device,
        mut visit: impl FnMut(&Batch<'_>) -> Result<()>,
    ) -> Result<()> {
        let (inputs, whole_axes) = ([self.labels, self.predictions], [None, self.class_axis]);
        feed(device, inputs, whole_axes, |[labels, predictions]| {
            visit(&Batch { labels, predictions, ..*self })
        })
    }
}
