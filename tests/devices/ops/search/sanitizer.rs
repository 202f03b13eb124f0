//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{DType, Result, hamming_search};

pub const PARTS: &[Part] = &[("search", &["search_"], search)];

fn search(bench: &mut Bench<'_>) -> Result<()> {
    for (bytes, queries) in [(3, 1), (3, 17), (32, 9), (64, 1), (128, 1), (256, 1), (272, 1)] {
        let codes = bench.random(DType::U8, &[1601, bytes], 256)?;
        let nearest = hamming_search(&codes, bench.random(DType::U8, &[queries, bytes], 256)?, 3)?;
        bench.keep(&nearest.ids)?;
    }
    let surveyed = bench.random(DType::U8, &[270_400, 3], 256)?;
    bench.keep(&hamming_search(&surveyed, surveyed.slice(0, ..1, 1)?, 3)?.ids)
}
