//! One batch for an accumulator.

use super::labels::{Origin, Refuses, in_shape};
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
    pub classes: Classes,
    pub refuses: Refuses,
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
        origin: Origin<'a>,
        [labels, predictions]: [&'a Tensor; 2],
        class_axis: Option<usize>,
        options: &ConfusionOptions<'_>,
    ) -> Result<Self> {
        let classes = options.classes_of(OP, labels.dtype())?;
        let batch =
            Self { origin, labels, predictions, class_axis, classes, refuses: Refuses::Strays };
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
    pub fn request(&self) -> Request<'a> {
        let Self { labels, predictions, classes, refuses, origin, .. } = *self;
        Request { labels, predictions, weights: None, classes, refuses, origin }
    }

    /// The labels and the predictions. An argmax is always a class, so the labels stand in for it.
    pub fn judged(&self) -> [&'a Tensor; 2] {
        [self.labels, if self.class_axis.is_some() { self.labels } else { self.predictions }]
    }

    pub fn in_range(&self) -> Check<InClasses> {
        self.origin.check(self.classes, self.refuses, self.judged())
    }
}
