//! A confusion matrix of exact sums.

use super::classes::{Classes, label_value};
use crate::dtype::DType;
use crate::tally::located::{Inputs, Locator, NOWHERE, TallyArgs, tally};
use crate::tally::weights::{Narrow, Wide};
use twinops_device::kernels;

/// Operand 0 holds labels, and operand 1 predictions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Labelled {
    pub classes: Classes,
    pub dtypes: [DType; 2],
}

impl Labelled {
    /// Both are as [`label_value`] gives them.
    #[inline(always)]
    pub fn cell(&self, label: u64, prediction: u64, stray: &mut bool) -> u64 {
        let verdict = self.classes.judge(label, prediction);
        *stray |= verdict.strays;
        let cell =
            u64::from(label as u32) * u64::from(self.classes.count) + u64::from(prediction as u32);
        if verdict.counts { cell } else { NOWHERE }
    }
}

impl Locator for Labelled {
    const OPERANDS: usize = 2;

    #[inline]
    fn size(&self, operand: usize) -> u32 {
        self.dtypes[operand].size() as u32
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N] {
        let [labels, predictions] =
            [0, 1].map(|k| inputs.decode::<N, 8, _>(k, self.dtypes[k], label_value));
        core::array::from_fn(|nth| self.cell(labels[nth], predictions[nth], stray))
    }
}

kernels! {
    TallyArgs<Labelled>, threads = 768, resident = 1;
    confusion_sums_narrow = tally::<Labelled, Narrow, 1>;
    confusion_sums_wide = tally::<Labelled, Wide, 1>;
}
