//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{ConfusionAccumulator, DType, Result};

pub const PARTS: &[Part] = &[("scores", &["scores_", "confusion_undo"], scores)];

fn scores(bench: &mut Bench<'_>) -> Result<()> {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        for (shape, axis) in [([5, 301], 0), ([301, 5], 1), ([37, 201], 1), ([37, 64], 1)] {
            let (classes, samples) = (shape[axis], shape[1 - axis]);
            let mut totals = ConfusionAccumulator::new(bench.device, classes)?;
            let scores = bench.random(dtype, &shape, 100)?;
            totals.update_scores(bench.random(DType::U8, &[samples], classes)?, &scores, axis)?;
            let bad = bench.random(DType::I32, &[samples], 2 * classes)?;
            assert!(totals.update_scores(&bad, &scores, axis).and(totals.counts()).is_err());
            bench.keep(&totals.counts()?)?;
        }
    }
    Ok(())
}
