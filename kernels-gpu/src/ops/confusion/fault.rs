//! Labels and predictions that are no class.

use super::classes::{Classes, FRACTION, Sample, label_value};
use super::renaming::Renaming;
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
    /// Whether the classes are those of samples after the `renamings`.
    pub renames: bool,
    pub renamings: [Renaming; 2],
}

impl InClasses {
    /// Judges the operands' `values`, which stand for `renamed`.
    #[inline]
    fn judge(&self, dtypes: [DType; 2], values: [u64; 2], renamed: [u64; 2]) -> Option<u32> {
        let [label, prediction] = [0, 1].map(|k| match self.skips_whole {
            true => dtypes[k].is_float() && values[k] == FRACTION,
            false => renamed[k] >= self.classes.count.into(),
        });
        let is_stray = self.classes.sample(renamed[0], renamed[1]) == Sample::Stray;
        (is_stray && (label || prediction)).then_some((!label).into())
    }
}

impl Rule for InClasses {
    #[inline]
    fn offender(&self, _: u64, dtypes: [DType; 2], bits: [u64; 2]) -> Option<u32> {
        let values = [0, 1].map(|k| label_value(dtypes[k], bits[k]));
        self.judge(dtypes, values, values)
    }

    #[inline]
    fn offender_by_tables(
        &self,
        position: u64,
        dtypes: [DType; 2],
        bits: [u64; 2],
        load: impl Fn(u64, usize) -> u64,
    ) -> Option<u32> {
        const ENTRY: usize = size_of::<u32>();
        if !self.renames {
            return self.offender(position, dtypes, bits);
        }
        let values = [0, 1].map(|k| label_value(dtypes[k], bits[k]));
        let renamed = [0, 1].map(|k| {
            let renaming = &self.renamings[k];
            let entry =
                |index| load(renaming.table + ENTRY as u64 * u64::from(index), ENTRY) as u32;
            renaming.apply(values[k], entry).into()
        });
        self.judge(dtypes, values, renamed)
    }
}

kernels! {
    FindArgs<InClasses>, threads = 256, resident = 1;
    confusion_find_stray = find;
    confusion_screen = screen;
}
