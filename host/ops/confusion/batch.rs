//! One batch for an accumulator.

use super::labels::{Origin, Refuses, in_shape};
use super::renamer::Renamer;
use super::{ConfusionOptions, ONE_SHAPE, Request};
use crate::common::fault::Check;
use crate::layout::space::{Axis, Space};
use crate::{Error, Result, Tensor, View};
use twinops_kernels::ops::confusion::classes::Classes;
use twinops_kernels::ops::confusion::fault::InClasses;

pub(super) const OP: &str = "ConfusionAccumulator";

/// A batch whose shapes and dtypes have been checked.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub origin: Origin<'a>,
    pub labels: &'a Tensor,
    /// Scores, if there is a class axis.
    pub predictions: &'a Tensor,
    pub class_axis: Option<usize>,
    pub renamer: Option<&'a Renamer>,
    pub classes: Classes,
    pub refuses: Refuses,
}

/// The labels in the shape of the predictions, or of the scores without their class axis.
pub(super) fn labels_for<'a>(
    labels: &'a Tensor,
    predictions: &Tensor,
    class_axis: Option<usize>,
    classes: usize,
    renamer: Option<&Renamer>,
) -> Result<View<'a>> {
    let mut shape = predictions.layout.shape.clone();
    let rule = match class_axis {
        None => ONE_SHAPE,
        Some(axis) => {
            let whole = predictions.shape();
            match (shape.pop_at(axis), renamer) {
                (Some(len), Some(renamer)) => renamer.check_scores(len).map_err(|fault| {
                    format!("the scores, {whole:?}, have the class axis {axis}, but {fault}")
                }),
                (Some(len), None) if len == classes => Ok(()),
                (Some(len), None) => Err(format!(
                    "the scores, {whole:?}, have the length {len} on the class axis {axis}, but there \
                     are {classes} classes"
                )),
                (None, _) => Err(format!("the scores, {whole:?}, have no axis {axis}")),
            }
            .map_err(|reason| Error::invalid(OP, reason))?;
            "the labels must have the shape of the scores without their class axis"
        }
    };
    in_shape(labels, &shape)
        .ok_or_else(|| Error::shapes(OP, rule, labels.shape(), predictions.shape()))
}

impl<'a> Batch<'a> {
    /// The labels must be as [`labels_for`] gives them.
    pub fn new(
        origin: Origin<'a>,
        [labels, predictions]: [&'a Tensor; 2],
        class_axis: Option<usize>,
        options: &ConfusionOptions<'_>,
        renamer: Option<&'a Renamer>,
    ) -> Result<Self> {
        let classes = options.classes_of(OP, labels.dtype(), renamer)?;
        let batch = Self {
            origin,
            labels,
            predictions,
            class_axis,
            renamer,
            classes,
            refuses: Refuses::Strays,
        };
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

    /// The length of the class axis. Without one, the number of classes.
    pub fn scored(&self) -> usize {
        self.class_axis.map_or(self.classes.count as usize, |axis| self.predictions.shape()[axis])
    }

    /// Of a batch with no class axis.
    pub fn request(&self) -> Request<'a> {
        let Self { labels, predictions, renamer, classes, refuses, origin, .. } = *self;
        Request { labels, predictions, weights: None, renamer, classes, refuses, origin }
    }

    /// The labels and the predictions. An argmax is always a class, so the labels stand in for it.
    pub fn judged(&self) -> [&'a Tensor; 2] {
        [self.labels, if self.class_axis.is_some() { self.labels } else { self.predictions }]
    }

    pub fn in_range(&self) -> Check<InClasses> {
        self.in_range_of(self.judged())
    }

    /// For the [`judged`](Self::judged) tensors, or copies of them on the CPU.
    pub fn in_range_of(&self, judged: [&Tensor; 2]) -> Check<InClasses> {
        let operands = [0, usize::from(self.class_axis.is_none())];
        let renaming = self.renamer.map(|renamer| (renamer, operands));
        self.origin.check(self.classes, self.refuses, judged, renaming)
    }
}
