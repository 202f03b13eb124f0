//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{ConfusionAccumulator, ConfusionOptions, DType, Result};

pub const PARTS: &[Part] = &[
    ("scores", &["scores_", "confusion_undo"], |bench| scores(bench, &[])),
    ("renamed_scores", &["scores_renamed_", "confusion_renamed_undo"], |bench| {
        scores(bench, &[(0, 1), (1, 0)])
    }),
];

fn scores(bench: &mut Bench<'_>, map: &[(i64, i64)]) -> Result<()> {
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        for (shape, axis) in [([5, 301], 0), ([301, 5], 1), ([37, 201], 1), ([37, 64], 1)] {
            let (classes, samples) = (shape[axis], shape[1 - axis]);
            let options = ConfusionOptions::from(classes).label_map(map).prediction_map(map);
            let mut totals = ConfusionAccumulator::new(bench.device, options)?;
            let scores = bench.random(dtype, &shape, 100)?;
            totals.update_scores(bench.random(DType::U8, &[samples], classes)?, &scores, axis)?;
            let bad = bench.random(DType::I32, &[samples], 2 * classes)?;
            assert!(totals.update_scores(&bad, &scores, axis).and(totals.counts()).is_err());
            bench.keep(&totals.counts()?)?;
        }
    }
    Ok(())
}
