//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{DType, Result, hamming, hamming_pairs, hamming_rows};

pub const PARTS: &[Part] = &[("hamming", &["hamming_"], distances)];

fn distances(bench: &mut Bench<'_>) -> Result<()> {
    for bytes in [3, 6, 12, 8, 48, 77] {
        let [x, y] = [(); 2].map(|()| bench.random(DType::U8, &[61, bytes], 256));
        let (x, y) = (x?, y?);
        for distance in [hamming, hamming_rows, hamming_pairs] {
            bench.keep(&distance(&x, &y)?)?;
        }
    }
    [[36_001, 111], [400_001, 13]].iter().try_for_each(|shape| {
        let codes = bench.random(DType::U8, shape, 256)?;
        bench.keep(&hamming_rows(&codes, codes.slice(0, ..1, 1)?)?)
    })
}
