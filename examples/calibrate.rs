//! Chooses the scale that quantises a layer's activations to 8 bits, in two passes over its batches.
//!
//! `cargo run --release --features cuda --example calibrate` uses a GPU if there is one, and else the
//! CPU. The batches stay in host memory, and are streamed to the GPU.

use twinops::{DType, Device, HistogramAccumulator, HistogramOptions, Result, Tensor, min_max};

const BATCHES: u64 = 16;
const BATCH_SHAPE: [usize; 2] = [64, 4096];

/// Stands in for a model's output: most values are small, and a few are far out.
fn activations(batch: u64) -> Result<Tensor> {
    let mut rng = fastrand::Rng::with_seed(batch);
    let values = std::iter::repeat_with(|| -(1.0 - rng.f32()).ln());
    Tensor::from_vec(values.take(BATCH_SHAPE.iter().product()).collect(), &BATCH_SHAPE)
}

fn main() -> Result<()> {
    // The first pass finds the range that NumPy would choose, had it all the data at once.
    let mut extremes = min_max(activations(0)?)?;
    for batch in 1..BATCHES {
        extremes = extremes.merge(min_max(activations(batch)?)?)?;
    }

    let options = HistogramOptions::new(2048).range_of(extremes);
    let mut seen = HistogramAccumulator::new(&Device::best(), DType::F32, options)?;
    for batch in 0..BATCHES {
        seen.update(activations(batch)?)?;
    }

    let levels = [0.5, 0.999, 1.0];
    let quantiles = seen.quantiles(&levels)?;
    for (level, quantile) in levels.iter().zip(&quantiles) {
        println!("quantile {level:<5} {quantile:6.2}");
    }
    println!("Clipping one value in 1,000, a step of u8 is {:.4}.", quantiles[1] / 255.0);
    Ok(())
}
