//! What is wrong with a block of labels, predictions and weights, in the terms of their files.

use super::confusion::Request;
use crate::input::Block;
use crate::limits::MAX_INFERRED_CLASSES;
use crate::output::terminal::note;
use crate::output::value::{Value, values};
use crate::report::FOREGROUND_ADVICE;
use anyhow::{Result, anyhow};
use twinops::{Error, min_max};

/// The level of white, in masks of 8 and 16 bits.
const WHITES: [i128; 2] = [u8::MAX as i128, u16::MAX as i128];

impl Request<'_> {
    /// The error for a block that the library has refused.
    pub(super) fn explain(self, error: anyhow::Error, block: &Block) -> Result<anyhow::Error> {
        if let Some(Error::LabelOutOfRange { input, position, label, .. }) = error.downcast_ref() {
            return self.explain_stray(block, usize::from(*input != "labels"), position, *label);
        }
        let with_classes = &block.views[..if self.class_axis.is_some() { 1 } else { 2 }];
        for (view, _) in with_classes.iter().enumerate().filter(|(_, it)| it.dtype().is_float()) {
            let name = &block.arrays[view].name;
            let is_vast = |value: f64| value.is_finite() && value.abs() >= i128::MAX as f64;
            if let Some((value, place)) = self.find(block, view, is_vast)? {
                return Ok(anyhow!("{name}: {value} at {place} is not a class"));
            }
            if let Some((value, place)) = self.find(block, view, |value| value.fract() != 0.0)? {
                return Ok(anyhow!(
                    "{name}: {value} at {place} is not a class, which is a whole number"
                ));
            }
        }
        Ok(error.context(format!("{} and {}", block.arrays[0].name, block.arrays[1].name)))
    }

    fn explain_stray(
        self,
        block: &Block,
        view: usize,
        position: &[usize],
        label: i128,
    ) -> Result<anyhow::Error> {
        let (name, place) = (&block.arrays[view].name, block.place(view, position));
        let fault = match self.classes {
            _ if label < 0 => "is negative".into(),
            Some(classes) => format!("is outside 0..{classes}"),
            None => {
                format!("is past the limit of {MAX_INFERRED_CLASSES} classes without --classes")
            }
        };
        let is_foreground = WHITES.contains(&label)
            && self.classes.is_none_or(|classes| classes <= 2)
            && self.find(block, view, |value| value != 0.0 && value != label as f64)?.is_none();
        let advice = if is_foreground {
            format!("; the only other class there is 0, so {FOREGROUND_ADVICE}")
        } else if view == 0 {
            format!("; to drop it, add --ignore {label}")
        } else {
            "; to count it as a miss, add --outside-as-miss".into()
        };
        let fault = if self.rules.renames(view) { fault + " after the map" } else { fault };
        Ok(anyhow!("{name}: the class {label} at {place} {fault}{advice}"))
    }

    /// Notes the first weight that spoils its sum, and returns whether there is one.
    pub(super) fn note_bad_weight(self, block: &Block) -> Result<bool> {
        let Some(weights) = block.views.get(2).filter(|it| it.dtype().is_float()) else {
            return Ok(false);
        };
        if min_max(weights)?.range().is_none_or(|(low, high)| low.is_finite() && high.is_finite()) {
            return Ok(false);
        }
        let found = self.find(block, 2, |weight| !weight.is_finite())?;
        if let Some((weight, place)) = &found {
            let name = &block.arrays[2].name;
            note(format_args!(
                "{name}: the weight at {place} is {weight}, which spoils its cell and the metrics"
            ));
        }
        Ok(found.is_some())
    }

    /// The first value of a view that passes `test` and is not ignored, and its place.
    fn find(
        self,
        block: &Block,
        view: usize,
        test: impl Fn(f64) -> bool,
    ) -> Result<Option<(Value, String)>> {
        let (labels, tested) =
            (block.views[0].to_contiguous()?, block.views[view].to_contiguous()?);
        let is_ignored = |label: f64| {
            label.fract() == 0.0 && self.rules.ignores(self.rules.renamed(0, label as i128))
        };
        for (mut index, (label, value)) in values(&labels)?.zip(values(&tested)?).enumerate() {
            let value = value?;
            if !is_ignored(label?.real()) && test(value.real()) {
                let mut position = tested.shape().to_vec();
                for len in position.iter_mut().rev() {
                    (*len, index) = (index % *len, index / *len);
                }
                return Ok(Some((value, block.place(view, &position))));
            }
        }
        Ok(None)
    }
}
