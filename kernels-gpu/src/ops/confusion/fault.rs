//! Labels and predictions that are no class.

use super::classes::{Classes, FRACTION, Sample, label_value};
use crate::dtype::DType;
use crate::fault::{FindArgs, Rule, find, screen};
use twinops_device::kernels;

/// Operand 0 holds labels, and operand 1 predictions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InClasses {
    pub classes: Classes,
    /// Whether whole numbers outside the classes pass, so that only fractions offend.
    pub skips_whole: bool,
}

impl Rule for InClasses {
    #[inline]
    fn offender(&self, _: u64, dtypes: [DType; 2], bits: [u64; 2]) -> Option<u32> {
        let values = [0, 1].map(|k| label_value(dtypes[k], bits[k]));
        let [label, prediction] = [0, 1].map(|k| match self.skips_whole {
            true => dtypes[k].is_float() && values[k] == FRACTION,
            false => values[k] >= self.classes.count.into(),
        });
        let is_stray = self.classes.sample(values[0], values[1]) == Sample::Stray;
        (is_stray && (label || prediction)).then_some((!label).into())
    }
}

kernels! {
    FindArgs<InClasses>, threads = 256, resident = 1;
    confusion_find_stray = find;
    confusion_screen = screen;
}
