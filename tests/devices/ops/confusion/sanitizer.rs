//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{ConfusionOptions, DType, Result, confusion_matrix};

pub const PARTS: &[Part] = &[
    ("confusion", &["confusion_"], confusion),
    ("renamed_confusion", &["confusion_renamed_"], renamed),
];

fn confusion(bench: &mut Bench<'_>) -> Result<()> {
    const SAMPLES: &[usize] = &[3001];
    let weighted = [Some(DType::I16), Some(DType::F32), Some(DType::F64), None]
        .map(|weights| (DType::I32, weights));
    for (dtype, weights) in weighted.into_iter().chain([(DType::U8, None)]) {
        let (labels, predictions) =
            (bench.random(dtype, SAMPLES, 9)?, bench.random(dtype, SAMPLES, 9)?);
        let weights = weights.map(|dtype| bench.random(dtype, SAMPLES, 9)).transpose()?;
        for options in [ConfusionOptions::new(), 250.into()] {
            let options = weights.iter().fold(options, ConfusionOptions::weights);
            bench.keep(&confusion_matrix(&labels, &predictions, options)?)?;
        }
        assert!(confusion_matrix(&labels, &predictions, 8).is_err());
    }
    // As many samples as cells pay for holding rows beside the diagonal.
    for dtype in [DType::U8, DType::I32] {
        let [labels, predictions] = [(); 2].map(|()| bench.random(dtype, &[245 * 245], 245));
        bench.keep(&confusion_matrix(&labels?, &predictions?, 245)?)?;
    }
    // A pass of its own looks for fractions among floats that may be skipped.
    let floats = bench.random(DType::F32, SAMPLES, 9)?;
    bench.keep(&confusion_matrix(
        &floats,
        &floats,
        ConfusionOptions::from(8).skip_out_of_range(true),
    )?)
}

fn renamed(bench: &mut Bench<'_>) -> Result<()> {
    let (labels, predictions) =
        (bench.random(DType::U8, &[3001], 12)?, bench.random(DType::I32, &[3001], 300)?);
    for weights in [None, Some(DType::I16), Some(DType::F32), Some(DType::F64)] {
        let weights = weights.map(|dtype| bench.random(dtype, &[3001], 9)).transpose()?;
        for classes in [9, 250] {
            let options = ConfusionOptions::from(classes).label_map(&[(9, 0)]);
            let options = options.ignore_labels(&[10, 11]).outside_as_miss(true);
            let options = weights.iter().fold(options, ConfusionOptions::weights);
            bench.keep(&confusion_matrix(&labels, &predictions, options)?)?;
        }
    }
    Ok(())
}
