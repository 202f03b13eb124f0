//! One batch for an accumulator: counting it, and taking it back out if it has a bad label.

use super::labels::{Refuses, Source, in_shape};
use super::{ConfusionOptions, ONE_SHAPE, Request, cpu, gpu, scores};
use crate::cpu::tally::Table;
use crate::fault::Check;
use crate::gpu::{CheckQueue, Gpu, Watch, feed};
use crate::space::{Axis, Space};
use crate::{Device, Error, Result, Tensor, View, ViewMut};
use std::sync::Arc;
use twinops_kernels::confusion::classes::Classes;
use twinops_kernels::confusion::fault::InClasses;
use twinops_kernels::fault::Alarm;

pub(super) const OP: &str = "ConfusionAccumulator";

/// A batch whose shapes and dtypes have been checked.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    source: Source<'a>,
    pub labels: &'a Tensor,
    /// Scores, if there is a class axis.
    pub predictions: &'a Tensor,
    pub class_axis: Option<usize>,
    pub classes: Classes,
    refuses: Refuses,
}

/// The labels in the shape of the predictions, or of the scores without their class axis.
pub(super) fn labels_for<'a>(
    labels: &'a Tensor,
    predictions: &Tensor,
    class_axis: Option<usize>,
    classes: usize,
) -> Result<View<'a>> {
    let mut shape = predictions.layout.shape.clone();
    let rule = match class_axis {
        None => ONE_SHAPE,
        Some(axis) if shape.pop_at(axis) == Some(classes) => {
            "the labels must have the shape of the scores without their class axis"
        }
        Some(axis) => {
            let shape = predictions.shape();
            let reason = format!(
                "the scores, {shape:?}, have no axis {axis} with one for each of {classes} classes"
            );
            return Err(Error::invalid(OP, reason));
        }
    };
    in_shape(labels, &shape)
        .ok_or_else(|| Error::shapes(OP, rule, labels.shape(), predictions.shape()))
}

impl<'a> Batch<'a> {
    /// The labels must be as [`labels_for`] gives them.
    pub fn new(
        source: Source<'a>,
        [labels, predictions]: [&'a Tensor; 2],
        class_axis: Option<usize>,
        options: &ConfusionOptions<'_>,
    ) -> Result<Self> {
        let classes = options.classes_of(OP, labels.dtype())?;
        let batch =
            Self { source, labels, predictions, class_axis, classes, refuses: Refuses::Strays };
        Ok(Self { refuses: Refuses::of(options.skip_out_of_range, batch.judged()), ..batch })
    }

    /// The predictions, or the scores of class 0, and the labels.
    pub fn samples(&self) -> Space<2> {
        let rank = self.predictions.shape().len();
        let own_axes = (0..rank).filter(|&axis| Some(axis) != self.class_axis).rev();
        let axes = (0..self.labels.shape().len()).rev().zip(own_axes).map(|(axis, own)| Axis {
            len: self.labels.shape()[axis],
            strides: [self.predictions.byte_stride(own), self.labels.byte_stride(axis)],
        });
        Space::new([self.predictions.address, self.labels.address], axes).in_memory_order()
    }

    /// The bytes from a score to that of the next class.
    pub fn class_stride(&self) -> isize {
        self.class_axis.map_or(0, |axis| self.predictions.byte_stride(axis))
    }

    /// Of a batch with no class axis.
    fn request(&self) -> Request<'a> {
        let Self { labels, predictions, classes, refuses, source, .. } = *self;
        Request { labels, predictions, weights: None, classes, refuses, source }
    }

    /// The labels and the predictions. An argmax is always a class, so the labels stand in for it.
    fn judged(&self) -> [&'a Tensor; 2] {
        [self.labels, if self.class_axis.is_some() { self.labels } else { self.predictions }]
    }

    fn in_range(&self) -> Check<InClasses> {
        self.source.check(self.classes, self.refuses, self.judged())
    }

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
                let check = self.source.check(self.classes, self.refuses, [labels, predictions]);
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
            return self.for_each_chunk(totals.device(), |chunk| add(chunk, Alarm::SILENT));
        }
        let undo = |chunk: &Batch<'_>, watch: &Watch| scores::gpu::undo(gpu, chunk, totals, watch);
        let mut watch = Some(gpu.watch()?);
        self.for_each_chunk(totals.device(), |chunk| {
            let is_whole = chunk.labels.len() == self.labels.len();
            let alarm = |watch| gpu::alarm_for(self.refuses, watch, || chunk.in_range());
            watch.iter().try_for_each(|watch| add(chunk, alarm(watch)?))?;
            let Some(watch) = watch.take_if(|_| is_whole) else { return Ok(()) };
            undo(chunk, &watch)?;
            checks.push(watch, chunk.in_range())
        })?;
        // The chunks of a longer batch are gone from the device, so its verdict cannot be put off.
        if let Some(mut watch) = watch
            && watch.wait_for_verdict()?
        {
            self.for_each_chunk(totals.device(), |chunk| undo(chunk, &watch))?;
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
        feed(device, inputs, whole_axes, |[labels, predictions], _| {
            visit(&Batch { labels, predictions, ..*self })
        })
    }
}
