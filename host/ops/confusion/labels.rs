//! What is asked of labels and predictions: their shapes, and their values.

use super::renamer::Renamer;
use crate::common::fault::{Check, Offender};
use crate::layout::Shape;
use crate::{Error, Result, Tensor, View};
use twinops_kernels::dtype::{float_value, int_value};
use twinops_kernels::ops::confusion::classes::{Classes, FRACTION, label_value};
use twinops_kernels::ops::confusion::fault::{InClasses, confusion_find_stray};

/// A view of `x` in `shape`, if the two are equal once axes of length 1 are dropped.
pub(super) fn in_shape<'a>(x: &'a Tensor, shape: &[usize]) -> Option<View<'a>> {
    let is_long = |len: &&usize| **len != 1;
    match x.shape() {
        own if own == shape => Some(x.view()),
        own if own.iter().filter(is_long).eq(shape.iter().filter(is_long)) => x.reshape(shape).ok(),
        _ => None,
    }
}

/// As [`in_shape`], for the partner of some labels.
pub(super) fn beside<'a>(
    op: &'static str,
    rule: &'static str,
    labels: &Tensor,
    partner: &'a Tensor,
) -> Result<View<'a>> {
    in_shape(partner, labels.shape())
        .ok_or_else(|| Error::shapes(op, rule, labels.shape(), partner.shape()))
}

/// Which samples outside the classes are errors. The others are skipped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refuses {
    Nothing,
    /// Those with a float that is not whole, which is more likely a score than a void label.
    Fractions,
    Strays,
}

impl Refuses {
    pub fn of(skips_out_of_range: bool, inputs: [&Tensor; 2]) -> Self {
        match skips_out_of_range {
            true if inputs.iter().any(|input| input.dtype().is_float()) => Self::Fractions,
            true => Self::Nothing,
            false => Self::Strays,
        }
    }

    pub fn includes(self, flaw: Flaw) -> bool {
        match self {
            Self::Nothing => false,
            Self::Fractions => flaw == Flaw::Fraction,
            Self::Strays => flaw != Flaw::None,
        }
    }
}

/// What a twin notices about a sample, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flaw {
    None,
    Stray,
    /// A stray that may be a fraction. The least `i64` looks the same, so a search decides.
    Fraction,
}

/// Where some samples came from, for their errors to say.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub op: &'static str,
    /// The number of an accumulator's update.
    pub batch: Option<u64>,
    /// Of the labels and the predictions, as the user gave them.
    pub shapes: [&'a Shape; 2],
}

impl Origin<'_> {
    /// A renamer comes with the operand whose table each input is read by.
    pub fn check(
        self,
        classes: Classes,
        refuses: Refuses,
        inputs: [&Tensor; 2],
        renaming: Option<(&Renamer, [usize; 2])>,
    ) -> Check<InClasses> {
        let Self { op, batch, shapes } = self;
        let renamings = renaming.map(|(renamer, operands)| {
            [0, 1].map(|k| renamer.on(inputs[k].device(), operands[k], inputs[k].dtype()))
        });
        let rule = InClasses {
            classes,
            skips_whole: refuses == Refuses::Fractions,
            renames: renamings.is_some(),
            renamings: renamings.unwrap_or_default(),
        };
        let tables = renaming.map(|(renamer, _)| renamer.tables.clone());
        let error = move |Offender { operand, position, dtype, bits }| {
            let (input, float) = (["labels", "predictions"][operand], float_value(dtype, bits));
            // The usual error has no room for such a value, which rasters use for missing data.
            let is_vast = float.is_finite() && float.abs() >= i128::MAX as f64;
            if dtype.is_float() && (is_vast || label_value(dtype, bits) == FRACTION) {
                let batch = batch.map_or(String::new(), |batch| format!(" of batch {batch}"));
                let value = if dtype.size() < 8 {
                    format!("{:?}", float as f32)
                } else {
                    format!("{float:?}")
                };
                let place = format!("at position {position:?} of the {input}{batch}");
                let wanted = if is_vast { "a class" } else { "a whole number" };
                return Error::invalid(op, format!("the value {value} {place} is not {wanted}"));
            }
            let label = if dtype.is_float() { float as i128 } else { int_value(dtype, bits) };
            let (label, classes) = match &tables {
                Some(tables) => (tables.mapped(operand, label), tables.classes as usize),
                None => (label, classes.count as usize),
            };
            Error::LabelOutOfRange { op, input, batch, position, label, classes }
        };
        Check::new(op, (rule, &confusion_find_stray), inputs, error).positions_in(shapes)
    }
}
