//! Evaluates a segmentation model batch by batch, straight from its scores.
//!
//! `cargo run --release --features cuda --example evaluate` uses a GPU if there is one, and else the
//! CPU.

use twinops::{Average, ConfusionAccumulator, ConfusionOptions, Device, Result, Score, Tensor};

const NAMES: [&str; 4] = ["road", "building", "sky", "train"];
const CLASSES: usize = NAMES.len();
/// The label of pixels that nobody annotated.
const VOID: u8 = 255;
const IMAGES: usize = 2;
const SIDE: usize = 64;

/// Stands in for a data set and a model: labels `[N, H, W]` and noisy scores `[N, C, H, W]`.
/// The last class never occurs.
fn batch(rng: &mut fastrand::Rng) -> Result<(Tensor, Tensor)> {
    let (mut labels, mut scores) = (Vec::new(), Vec::new());
    for _ in 0..IMAGES {
        let mask: Vec<u8> = (0..SIDE * SIDE).map(|_| [0, 0, 1, 2, VOID][rng.usize(..5)]).collect();
        for class in 0..CLASSES as u8 - 1 {
            scores.extend(mask.iter().map(|&label| f32::from(label == class) + 2.0 * rng.f32()));
        }
        scores.extend([f32::NEG_INFINITY; SIDE * SIDE]);
        labels.extend(mask);
    }
    let labels = Tensor::from_vec(labels, &[IMAGES, SIDE, SIDE])?;
    Ok((labels, Tensor::from_vec(scores, &[IMAGES, CLASSES, SIDE, SIDE])?))
}

fn main() -> Result<()> {
    let options = ConfusionOptions::new().classes(CLASSES).ignore_label(VOID);
    let mut totals = ConfusionAccumulator::new(&Device::best(), options)?;
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let (labels, scores) = batch(&mut rng)?;
        totals.update_scores(&labels, &scores, 1)?;
    }

    let metrics = totals.metrics()?;
    println!("IoU on {}", totals.device());
    for (name, iou) in NAMES.iter().zip(metrics.per_class(Score::IoU)) {
        println!("  {name:<9} {iou:.3}");
    }
    println!("  {:<9} {:.3}", "mean", metrics.mean(Score::IoU, Average::Macro));
    println!("accuracy {:.3}, kappa {:.3}", metrics.accuracy(), metrics.kappa());
    Ok(())
}
