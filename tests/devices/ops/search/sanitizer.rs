//! Each kernel, on the smallest inputs that reach it on an H100.

use crate::sanitizer::{Bench, Part};
use twinops::{
    DType, Result, SearchOptions, duplicate_groups, hamming_duplicates, hamming_search,
    tanimoto_search,
};

pub const PARTS: &[Part] = &[
    ("search", &["search_"], search),
    ("duplicates", &["search_groups", "search_unpack"], duplicates),
];

fn search(bench: &mut Bench<'_>) -> Result<()> {
    for (bytes, queries) in [(3, 1), (3, 17), (32, 9), (64, 1), (128, 1), (256, 1), (272, 1)] {
        let codes = bench.random(DType::U8, &[1601, bytes], 256)?;
        let queries = bench.random(DType::U8, &[queries, bytes], 256)?;
        bench.keep(&hamming_search(&codes, &queries, 21)?.ids)?;
        bench.keep(&tanimoto_search(&codes, &queries, 3, SearchOptions::new())?.ids)?;
    }
    let codes = bench.random(DType::U8, &[270_400, 3], 256)?;
    [codes.len() / 3, 99].into_iter().try_for_each(|rows| {
        bench.keep(&hamming_search(codes.slice(0, ..rows, 1)?, codes.slice(0, ..1, 1)?, 3)?.ids)
    })
}

fn duplicates(bench: &mut Bench<'_>) -> Result<()> {
    let codes = bench.random(DType::U8, &[301, 8], 2)?;
    bench.keep(&hamming_duplicates(&codes, 1, SearchOptions::new())?.pairs)?;
    bench.keep(&duplicate_groups(&codes, 1)?)
}
