//! Reads handwritten digits by finding the most similar known one, with all five ops.
//!
//! `cargo run --features cuda --example digits` uses a GPU if there is one, and else the
//! CPU. The data's credit and licence are in `data/README.md`.

use twinops::{
    Axes, BinaryOp, Device, HistogramOptions, Result, View, argmin, broadcast, confusion_matrix,
    gather_nd, hamming_pairs, histogram, min,
};

/// A row for each digit: 8 by 8 pixels from 0 to 16, then the label.
const TABLE: &[u8] = include_bytes!("data/digits.bin");
const PIXELS: usize = 64;
const CLASSES: usize = 10;
/// The first digits are the known ones, and the rest are to be read.
const KNOWN: usize = 1000;
/// The histogram has a bin for each distance below this.
const DISTANCES: usize = 16;

/// How well the digits were read.
pub struct Outcome {
    /// Row by row: a row is the true digit, and a column what it was read as.
    pub confusion: Vec<i64>,
    /// How many digits lie 0, 1, 2... pixels from their nearest neighbour.
    pub distances: Vec<i64>,
}

/// Reads each unknown digit as its nearest known one.
pub fn classify(device: &Device) -> Result<Outcome> {
    // The table is copied to the device once. Slicing it copies nothing.
    let digits = TABLE.len() / (PIXELS + 1);
    let table = View::from_slice(TABLE, &[digits, PIXELS + 1])?.to_device(device)?;
    let pixels = table.slice(1, ..PIXELS, 1)?;
    let labels = table.slice(1, PIXELS.., 1)?.reshape(&[digits])?;

    // Broadcast: a pixel becomes 1 if more than half of it is ink (9 to 16), and else 0.
    let ink = broadcast(BinaryOp::FloorDivide, &pixels, 9)?;

    // Hamming distance: the pixels that differ between each unknown digit and each known one.
    let (known, unknown) = (ink.slice(0, ..KNOWN, 1)?, ink.slice(0, KNOWN.., 1)?);
    let distances = hamming_pairs(&unknown, &known)?;

    // GatherND: the label of each row's nearest neighbour. Of equals, `argmin` takes the first.
    let nearest = argmin(&distances, Axes::from(1).keepdims(true))?;
    let guesses = gather_nd(&labels, &nearest, 0)?;

    // Confusion matrix: the true labels against the guesses.
    let truth = labels.slice(0, KNOWN.., 1)?;
    let confusion = confusion_matrix(&truth, &guesses, CLASSES)?;

    // Histogram: how near the neighbours were.
    let bins = HistogramOptions::new(DISTANCES).range(0.0, DISTANCES as f64);
    let spread = histogram(min(&distances, 1)?, bins)?;

    // Only now does anything leave the device.
    Ok(Outcome { confusion: confusion.to_vec()?, distances: spread.counts.to_vec()? })
}

fn main() -> Result<()> {
    let device = Device::best();
    let Outcome { confusion, distances } = classify(&device)?;

    let right: i64 = confusion.iter().step_by(CLASSES + 1).sum();
    let total: i64 = confusion.iter().sum();
    let percent = 100.0 * right as f64 / total as f64;
    println!("On {device}, {right} of {total} digits were read correctly ({percent:.1}%).");

    println!("\nTrue digit (down) against what it was read as (across):");
    println!("   {}", (0..CLASSES).map(|digit| format!("{digit:4}")).collect::<String>());
    for (digit, row) in confusion.chunks(CLASSES).enumerate() {
        println!("{digit:2}:{}", row.iter().map(|count| format!("{count:4}")).collect::<String>());
    }

    println!("\nPixels that differ from the nearest known digit:");
    for (distance, &count) in distances.iter().enumerate() {
        let bar = "#".repeat((count as usize).div_ceil(4));
        println!("{distance:2}:{count:4} {bar}");
    }
    Ok(())
}
