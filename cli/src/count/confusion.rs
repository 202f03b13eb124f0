//! A confusion matrix in one pass, and another for weights. If the classes are inferred, it grows as they are met.

use super::rules::Rules;
use crate::device::place;
use crate::input::{Array, Block, Loaded, stream};
use crate::limits::MAX_INFERRED_CLASSES;
use crate::output::terminal::note;
use crate::progress;
use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use twinops::{
    BinaryOp, ConfusionAccumulator, Device, Error, Metrics, Score, Tensor, View, broadcast,
    confusion_matrix,
};

const FIRST_CLASSES: usize = 32;
/// Exact sums take up to 576 bytes a cell between blocks. With more classes, inputs are taken whole.
const MOST_RUNNING_CLASSES: usize = 256;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub classes: Option<usize>,
    /// If the classes are inferred, the fewest that there are.
    pub least_classes: usize,
    pub rules: &'a Rules,
    /// Of the predictions, if they are scores.
    pub class_axis: Option<usize>,
}

struct Totals<'a> {
    request: Request<'a>,
    device: &'a Device,
    classes: usize,
    counts: ConfusionAccumulator,
    is_empty: bool,
    has_bad_weight: bool,
    /// Whether no label has come yet that the map may have forgotten.
    watches: bool,
}

/// Takes a group's arrays, and the matrix of those alone.
pub type EachGroup<'a> = &'a mut dyn FnMut(&[&Array], &Tensor) -> Result<()>;

impl Request<'_> {
    /// The matrix, on the CPU. Each group is labels, predictions and perhaps weights.
    pub fn count(
        self,
        groups: &[Vec<&Array>],
        device: &Device,
        mut each_group: Option<EachGroup>,
    ) -> Result<Tensor> {
        let classes = self.classes.unwrap_or(FIRST_CLASSES.max(self.least_classes));
        let counts = ConfusionAccumulator::new(device, self.rules.options(classes, true))?;
        let mut totals = Totals {
            request: self,
            device,
            classes,
            counts,
            is_empty: true,
            has_bad_weight: false,
            watches: true,
        };
        let bytes: u64 = groups.iter().flatten().map(|array| array.stored.bytes()).sum();
        let has_weights = groups[0].len() == 3;
        let progress = progress::bar("counting", bytes << u32::from(has_weights));
        let mut before = Tensor::from_vec(vec![0i64], &[1, 1])?;
        stream(groups, self.class_axis, &progress, |block| {
            totals.add(block)?;
            if let Some(visit) = each_group.as_mut().filter(|_| block.is_last) {
                let now = totals.counts.counts()?.to_device(&Device::cpu())?;
                let earlier = padded(&before, now.shape()[0])?;
                visit(block.arrays, &broadcast(BinaryOp::Subtract, &now, &earlier)?)?;
                before = now;
            }
            Ok(())
        })?;
        let counts = totals.finish()?;
        if !has_weights {
            return Ok(counts);
        }
        let classes = counts.shape()[0] - usize::from(self.rules.outside_as_miss);
        drop(counts);
        let sums = self.weigh(groups, classes, device, &progress)?;
        Ok(if device.is_cpu() { sums } else { sums.to_device(&Device::cpu())? })
    }

    /// The second pass, once the samples are known to be good and their classes have been found.
    fn weigh(
        self,
        groups: &[Vec<&Array>],
        classes: usize,
        device: &Device,
        progress: &ProgressBar,
    ) -> Result<Tensor> {
        if let [group] = groups
            && classes > MOST_RUNNING_CLASSES
        {
            let loaded = group.iter().map(|array| array.load()).collect::<Result<Vec<_>>>()?;
            let views = loaded.iter().map(Loaded::view).collect::<Result<Vec<_>>>()?;
            let [labels, predictions, weights] = [0, 1, 2].map(|k| place(&views[k], device));
            return Ok(confusion_matrix(
                labels?,
                predictions?,
                self.rules.options(classes, false).weights(&*weights?),
            )?);
        }
        let mut sums = ConfusionAccumulator::new(device, self.rules.options(classes, false))?;
        stream(groups, None, progress, |Block { views, .. }| {
            Ok(sums.update_weighted(&views[0], &views[1], &views[2])?)
        })?;
        Ok(sums.into_counts()?)
    }
}

impl Totals<'_> {
    fn add(&mut self, block: &Block) -> Result<()> {
        // A bad block adds nothing to the counts, so it can be tried again.
        while let Err(error) = self.count(&block.views) {
            match (error.downcast_ref(), self.request.classes) {
                (Some(Error::LabelOutOfRange { input: "labels", label, position, .. }), _)
                    if self.watches
                        && let Some(label) = Rules::watched(*label) =>
                {
                    let (name, place) = (&block.arrays[0].name, block.place(0, position));
                    note(format_args!(
                        "{name}: the label {label} at {place} is not in the map, so it is counted \
                         as class {label}; to leave it out, map it to a label that is ignored"
                    ));
                    self.watches = false;
                    self.grow(self.classes)?
                }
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
        let counts = &mut self.counts;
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

    fn grow(&mut self, classes: usize) -> Result<()> {
        let options = self.request.rules.options(classes, self.watches);
        let side = classes + usize::from(self.request.rules.outside_as_miss);
        self.counts = match self.is_empty {
            true => ConfusionAccumulator::new(self.device, options)?,
            false => ConfusionAccumulator::from_counts(
                self.device,
                options,
                padded(&self.counts.counts()?, side)?,
            )?,
        };
        self.classes = classes;
        Ok(())
    }

    fn finish(self) -> Result<Tensor> {
        let matrix = self.counts.into_counts()?;
        let classes = match self.request.classes {
            None => {
                // With no label ignored, so that a class occurs even if it is only predicted.
                let overlap = Metrics::of(&matrix)?.per_class(Score::IoU);
                let last = overlap.iter().rposition(|share| !share.is_nan());
                last.map_or(0, |last| last + 1).max(self.request.least_classes)
            }
            Some(classes) => classes,
        };
        ensure!(classes > 0, "there is no sample to infer the classes from; give --classes");
        if classes == self.classes && self.device.is_cpu() {
            return Ok(matrix);
        }
        let side = classes + usize::from(self.request.rules.outside_as_miss);
        Ok(matrix.slice(0, ..side, 1)?.slice(1, ..side, 1)?.to_device(&Device::cpu())?)
    }
}

fn padded(matrix: &Tensor, classes: usize) -> Result<Tensor> {
    let mut larger = Tensor::zeros(matrix.device(), matrix.dtype(), &[classes; 2])?;
    let old = ..matrix.shape()[0];
    larger.view_mut().slice(0, old, 1)?.slice(1, old, 1)?.copy_from(matrix)?;
    Ok(larger)
}
