//! The confusion matrix's kernels.

use super::diagonal::Diagonal;
use super::samples::{Bytes, Mixed, Placed, SampleReader, Samples};
use crate::tally::{Cells, Replicated, ReplicatedPlan, Run};
use twinops_device::{Global, kernels, reduce};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountArgs {
    pub samples: Samples,
    pub matrix: Cells,
    pub plan: ReplicatedPlan,
}

/// Keeps the whole matrix in shared memory.
///
/// # Safety
/// As for [`Samples::for_each`], with the plan's shared memory. The plan and the matrix must have a
/// cell for each pair of classes, of the weight's kind.
unsafe fn count_whole<R: SampleReader>(CountArgs { samples, matrix, plan }: &CountArgs) {
    let classes = samples.classes.count;
    // SAFETY: the caller's contract.
    unsafe {
        let tally = Replicated::begin(*plan);
        samples.for_each::<R>(|Placed { row, column, weight }| {
            tally.add_or_spare(row * classes + column, weight);
        });
        tally.finish(|cell, total| matrix.add(cell.into(), total));
    }
}

/// Keeps only a [`Diagonal`] in shared memory.
///
/// # Safety
/// As for [`count_whole`], but the plan may have any number of cells up to the number of classes or,
/// with `ROWS`, fewer than the matrix.
unsafe fn count_diagonal<R: SampleReader, const ROWS: bool>(
    CountArgs { samples, matrix, plan }: &CountArgs,
) {
    // SAFETY: the caller's contract.
    unsafe {
        let emit = |cell, total| matrix.add(cell, total);
        let diagonal = Diagonal::<_, ROWS>::begin(*plan, samples.classes.count);
        let mut run = Run::default();
        samples.for_each::<R>(|placed| diagonal.add(placed, &mut run, emit));
        diagonal.finish(run, emit);
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SurveyArgs {
    pub samples: Samples,
    /// Raised to the number of classes that the samples need.
    pub classes: Global<u64>,
}

/// # Safety
/// As for [`Samples::for_each`], with [`reduce::SHARED_BYTES`]. `classes` must be initialised.
unsafe fn survey(SurveyArgs { samples, classes }: &SurveyArgs) {
    let mut needed = 0;
    // SAFETY: the caller's contract.
    unsafe {
        samples.for_each::<Mixed<u32>>(|Placed { row, column, .. }| {
            needed = needed.max(if row < samples.classes.count { row.max(column) + 1 } else { 0 });
        });
        if let Some(needed) = reduce::block(needed.into(), u64::max) {
            classes.fetch_max(needed);
        }
    }
}

kernels! {
    CountArgs, threads = 1024, resident = 1;
    confusion_whole_bytes = count_whole::<Bytes>;
    confusion_whole = count_whole::<Mixed<u32>>;
    confusion_whole_int_weights = count_whole::<Mixed<u64>>;
    confusion_diagonal_bytes = count_diagonal::<Bytes, false>;
    confusion_rows_bytes = count_diagonal::<Bytes, true>;
    confusion_renamed_whole_int_weights = count_whole::<Mixed<u64, true>>;
}

kernels! {
    CountArgs, threads = 768, resident = 1;
    confusion_diagonal = count_diagonal::<Mixed<u32>, false>;
    confusion_rows = count_diagonal::<Mixed<u32>, true>;
    confusion_diagonal_int_weights = count_diagonal::<Mixed<u64>, false>;
    confusion_renamed_whole = count_whole::<Mixed<u32, true>>;
    confusion_renamed_diagonal = count_diagonal::<Mixed<u32, true>, false>;
    confusion_renamed_diagonal_int_weights = count_diagonal::<Mixed<u64, true>, false>;
}

kernels! {
    SurveyArgs, threads = 1024, resident = 1;

    confusion_survey = survey;
}
