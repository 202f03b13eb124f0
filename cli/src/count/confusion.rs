//! A confusion matrix in one pass. If the classes are inferred, it grows as they are met.

use crate::device::place;
use crate::input::{Array, Block, stream};
use crate::limits::MAX_INFERRED_CLASSES;
use crate::progress;
use anyhow::{Result, bail, ensure};
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, Device, Error, Score, Tensor,
    broadcast_in_place, confusion_matrix,
};

const FIRST_CLASSES: usize = 32;

#[derive(Clone, Copy)]
pub struct Request {
    pub classes: Option<usize>,
    pub ignored: Option<i128>,
    /// Of the predictions, if they are scores.
    pub class_axis: Option<usize>,
}

struct Totals {
    request: Request,
    /// Of the samples, whatever their weights: a class that weighs nothing still occurs.
    counts: ConfusionAccumulator,
    weighted: Option<Tensor>,
}

impl Request {
    /// The matrix, on the CPU. Each group is labels, predictions and perhaps weights.
    pub fn count(self, groups: &[Vec<&Array>], device: &Device) -> Result<Tensor> {
        let options = self.options(self.classes.unwrap_or(FIRST_CLASSES));
        let counts = ConfusionAccumulator::new(device, options)?;
        let mut totals = Totals { request: self, counts, weighted: None };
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

impl Totals {
    fn add(&mut self, block: &Block) -> Result<()> {
        // A bad block counts nothing, so it can be tried again.
        while let Err(error) = self.count(&block.views[0], &block.views[1]) {
            let Error::LabelOutOfRange { input, position, label, classes, .. } = error else {
                bail!("{} and {}: {error}", block.arrays[0].name, block.arrays[1].name);
            };
            let (view, is_inferred) =
                (usize::from(input != "labels"), self.request.classes.is_none());
            if is_inferred && (0..MAX_INFERRED_CLASSES as i128).contains(&label) {
                self.grow((label as usize + 1).next_power_of_two())?;
                continue;
            }
            let (name, place) = (&block.arrays[view].name, block.place(view, &position));
            let fault = match is_inferred {
                true if label < 0 => "is negative".into(),
                true => {
                    format!("is past the limit of {MAX_INFERRED_CLASSES} classes without --classes")
                }
                false => format!("is outside 0..{classes}"),
            };
            let advice = if view == 0 && self.request.ignored.is_none() {
                format!("; to drop it, add --ignore {label}")
            } else {
                String::new()
            };
            bail!("{name}: the class {label} at {place} {fault}{advice}");
        }
        if let [labels, predictions, weights] = &block.views[..] {
            self.weigh([labels, predictions, weights])?;
        }
        Ok(())
    }

    fn count(&mut self, labels: &Tensor, predictions: &Tensor) -> Result<(), Error> {
        match self.request.class_axis {
            Some(axis) => self.counts.update_scores(labels, predictions, axis),
            None => self.counts.update(labels, predictions),
        }?;
        if !self.counts.device().is_cpu() {
            // A GPU reports a bad block only when it is asked for the counts.
            self.counts.counts()?;
        }
        Ok(())
    }

    fn weigh(&mut self, views: [&Tensor; 3]) -> Result<()> {
        let [labels, predictions, weights] = views.map(|view| place(view, self.counts.device()));
        let (options, weights) = (self.request.options(self.counts.classes()), weights?);
        let matrix = confusion_matrix(labels?, predictions?, options.weights(&weights))?;
        match &mut self.weighted {
            Some(total) => broadcast_in_place(BinaryOp::Add, total, &matrix)?,
            none => *none = Some(matrix),
        }
        Ok(())
    }

    fn grow(&mut self, classes: usize) -> Result<()> {
        let (device, options) = (self.counts.device().clone(), self.request.options(classes));
        let counts = padded(&self.counts.counts()?, classes)?;
        self.counts = ConfusionAccumulator::from_counts(&device, options, &counts)?;
        self.weighted = self.weighted.take().map(|matrix| padded(&matrix, classes)).transpose()?;
        Ok(())
    }

    fn finish(self) -> Result<Tensor> {
        let Self { request, counts, weighted } = self;
        let classes = match request.classes {
            Some(classes) => classes,
            None => {
                let overlap = counts.metrics()?.per_class(Score::IoU);
                overlap.iter().rposition(|share| !share.is_nan()).map_or(0, |last| last + 1)
            }
        };
        ensure!(classes > 0, "there is no sample to infer the classes from; give --classes");
        let matrix = weighted.map_or_else(|| counts.counts(), Ok)?;
        drop(counts);
        Ok(matrix.slice(0, ..classes, 1)?.slice(1, ..classes, 1)?.to_device(&Device::cpu())?)
    }
}

fn padded(matrix: &Tensor, classes: usize) -> Result<Tensor> {
    let mut larger = Tensor::zeros(matrix.device(), matrix.dtype(), &[classes; 2])?;
    let old = ..matrix.shape()[0];
    larger.view_mut().slice(0, old, 1)?.slice(1, old, 1)?.copy_from(matrix)?;
    Ok(larger)
}
