//! A confusion matrix in one pass. If the classes are inferred, it grows as they are met.

use crate::device::place;
use crate::input::{Array, Block, stream};
use crate::limits::MAX_INFERRED_CLASSES;
use crate::progress;
use anyhow::{Result, ensure};
use twinops::{
    ConfusionAccumulator, ConfusionOptions, Device, Error, Metrics, Score, Tensor, View,
    confusion_matrix, confusion_matrix_add,
};

const FIRST_CLASSES: usize = 32;

#[derive(Clone, Copy)]
pub struct Request {
    pub classes: Option<usize>,
    pub ignored: Option<i128>,
    /// Of the predictions, if they are scores.
    pub class_axis: Option<usize>,
}

struct Totals<'a> {
    request: Request,
    device: &'a Device,
    classes: usize,
    /// Of the samples. Beside weights it only infers the classes, as one that weighs nothing still
    /// occurs.
    counts: Option<ConfusionAccumulator>,
    weighted: Option<Tensor>,
    is_empty: bool,
    has_bad_weight: bool,
}

impl Request {
    /// The matrix, on the CPU. Each group is labels, predictions and perhaps weights.
    pub fn count(self, groups: &[Vec<&Array>], device: &Device) -> Result<Tensor> {
        let classes = self.classes.unwrap_or(FIRST_CLASSES);
        let counts = (groups[0].len() == 2 || self.classes.is_none())
            .then(|| ConfusionAccumulator::new(device, self.options(classes)))
            .transpose()?;
        let mut totals = Totals {
            request: self,
            device,
            classes,
            counts,
            weighted: None,
            is_empty: true,
            has_bad_weight: false,
        };
        let bytes = groups.iter().flatten().map(|array| array.stored.bytes()).sum();
        let progress = progress::bar("counting", bytes);
        stream(groups, self.class_axis, &progress, |block| totals.add(block))?;
        totals.finish()
    }

    fn options<'a>(self, classes: usize) -> ConfusionOptions<'a> {
        let options = ConfusionOptions::new().classes(classes);
        self.ignored.map_or(options, |label| options.ignore_label(label))
    }
}

impl Totals<'_> {
    fn add(&mut self, block: &Block) -> Result<()> {
        // A bad block adds nothing to the counts, so it can be tried again.
        while let Err(error) = self.count(&block.views).and_then(|()| self.weigh(&block.views)) {
            match (error.downcast_ref(), self.request.classes) {
                (Some(&Error::LabelOutOfRange { label, .. }), None)
                    if (0..MAX_INFERRED_CLASSES as i128).contains(&label) =>
                {
                    self.grow((label as usize + 1).next_power_of_two())?
                }
                _ => return Err(self.request.explain(error, block)?),
            }
        }
        self.is_empty = false;
        self.has_bad_weight = self.has_bad_weight || self.request.note_bad_weight(block)?;
        Ok(())
    }

    fn count(&mut self, views: &[View]) -> Result<()> {
        let Some(counts) = &mut self.counts else { return Ok(()) };
        match self.request.class_axis {
            Some(axis) => counts.update_scores(&views[0], &views[1], axis),
            None => counts.update(&views[0], &views[1]),
        }?;
        if !self.device.is_cpu() {
            // A GPU reports a bad block only when it is asked for the counts.
            counts.counts()?;
        }
        Ok(())
    }

    fn weigh(&mut self, views: &[View]) -> Result<()> {
        let [labels, predictions, weights] = views else { return Ok(()) };
        let [labels, predictions, weights] =
            [labels, predictions, weights].map(|view| place(view, self.device));
        let weights = weights?;
        let options = self.request.options(self.classes).weights(&weights);
        match &mut self.weighted {
            Some(total) => confusion_matrix_add(labels?, predictions?, options, total)?,
            none => *none = Some(confusion_matrix(labels?, predictions?, options)?),
        }
        Ok(())
    }

    fn grow(&mut self, classes: usize) -> Result<()> {
        let options = self.request.options(classes);
        self.counts = Some(match self.counts.take().filter(|_| !self.is_empty) {
            Some(old) => {
                let counts = padded(&old.into_matrix()?, classes)?;
                ConfusionAccumulator::from_counts(self.device, options, counts)?
            }
            None => ConfusionAccumulator::new(self.device, options)?,
        });
        self.weighted = self.weighted.take().map(|matrix| padded(&matrix, classes)).transpose()?;
        self.classes = classes;
        Ok(())
    }

    fn finish(self) -> Result<Tensor> {
        let counts = self.counts.map(ConfusionAccumulator::into_matrix).transpose()?;
        let classes = match counts.as_ref().filter(|_| self.request.classes.is_none()) {
            Some(counts) => {
                // With no label ignored, so that a class occurs even if it is only predicted.
                let overlap = Metrics::of(counts)?.per_class(Score::IoU);
                overlap.iter().rposition(|share| !share.is_nan()).map_or(0, |last| last + 1)
            }
            None => self.classes,
        };
        ensure!(classes > 0, "there is no sample to infer the classes from; give --classes");
        let matrix = self.weighted.or(counts).expect("every input has a block");
        if classes == self.classes && self.device.is_cpu() {
            return Ok(matrix);
        }
        Ok(matrix.slice(0, ..classes, 1)?.slice(1, ..classes, 1)?.to_device(&Device::cpu())?)
    }
}

fn padded(matrix: &Tensor, classes: usize) -> Result<Tensor> {
    let mut larger = Tensor::zeros(matrix.device(), matrix.dtype(), &[classes; 2])?;
    let old = ..matrix.shape()[0];
    larger.view_mut().slice(0, old, 1)?.slice(1, old, 1)?.copy_from(matrix)?;
    Ok(larger)
}
