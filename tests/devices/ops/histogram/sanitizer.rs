//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part, number_dtypes};
use twinops::{
    BinaryOp, DType, HistogramAccumulator, HistogramOptions, Result, broadcast, histogram,
};

pub const PARTS: &[Part] = &[
    ("histogram_packed", &["histogram_packed"], |bench| wide_histograms(bench, 58_200, 58_203)),
    ("histogram_lists", &["histogram_partition", "histogram_lists"], |bench| {
        wide_histograms(bench, 116_200, 232_403)
    }),
    ("histogram", &["histogram_"], histograms),
];

/// Of each 32- and 64-bit dtype, and of `f32` with `f64` edges. Half go through an accumulator, which
/// tallies outliers too.
fn wide_histograms(bench: &mut Bench<'_>, bins: usize, samples: usize) -> Result<()> {
    let options = HistogramOptions::new(bins).range(1.0, bins as f64 + 1.0);
    for (number, dtype) in number_dtypes().filter(|dtype| dtype.size() >= 4).enumerate() {
        let x = bench.random(dtype, &[samples], bins + 9)?;
        if number % 2 == 0 {
            bench.keep(&histogram(&x, options)?.counts)?;
        } else {
            let mut seen = HistogramAccumulator::new(bench.device, dtype, options)?;
            seen.update(&x)?;
            bench.keep(&seen.histogram()?.counts)?;
        }
    }
    let x = bench.random(DType::F32, &[samples], bins + 9)?;
    bench.keep(&histogram(&x, options.typed_range(1f64, bins as f64 + 1.0))?.counts)
}

fn histograms(bench: &mut Bench<'_>) -> Result<()> {
    wide_histograms(bench, 30, 3001)?;
    use DType::*;
    for (dtype, samples) in [(U8, 3001), (F16, 3001), (I16, 65_539), (F32, 3001), (I64, 3001)] {
        let x = bench.random(dtype, &[samples], 200)?;
        bench.keep(&histogram(&x, 30)?.counts)?;
    }
    for dtype in [F16, F32, F64] {
        let with_infinities = broadcast(BinaryOp::Divide, 1, &bench.random(dtype, &[3001], 200)?)?;
        bench.keep(&histogram(&with_infinities, HistogramOptions::new(30).finite())?.counts)?;
        assert!(histogram(&with_infinities, 30).is_err());
    }
    Ok(())
}
