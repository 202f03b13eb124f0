//! A confusion matrix of exact sums.

use super::classes::{Classes, label_value};
use super::renaming::{Renaming, renamed};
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
    #[inline(always)]
    fn values<const N: usize>(&self, inputs: &Inputs) -> [[u64; N]; 2] {
        [0, 1].map(|k| inputs.decode::<N, 8, _>(k, self.dtypes[k], label_value))
    }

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
        let [labels, predictions] = self.values::<N>(inputs);
        core::array::from_fn(|nth| self.cell(labels[nth], predictions[nth], stray))
    }
}

/// As [`Labelled`], with both operands renamed first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Renamed {
    pub labelled: Labelled,
    pub renamings: [Renaming; 2],
}

impl Locator for Renamed {
    const OPERANDS: usize = 2;

    #[inline]
    fn size(&self, operand: usize) -> u32 {
        self.labelled.size(operand)
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N] {
        let [labels, predictions] = self.labelled.values::<N>(inputs);
        core::array::from_fn(|nth| {
            // SAFETY: the caller's contract.
            let [row, column] =
                unsafe { renamed::<true>(&self.renamings, [labels[nth], predictions[nth]]) };
            self.labelled.cell(row, column, stray)
        })
    }
}

kernels! {
    TallyArgs<Renamed>, threads = 768, resident = 1;
    confusion_renamed_sums_narrow = tally::<Renamed, Narrow, 1>;
    confusion_renamed_sums_wide = tally::<Renamed, Wide, 1>;
}

kernels! {
    TallyArgs<Labelled>, threads = 768, resident = 1;
    confusion_sums_narrow = tally::<Labelled, Narrow, 1>;
    confusion_sums_wide = tally::<Labelled, Wide, 1>;
}
