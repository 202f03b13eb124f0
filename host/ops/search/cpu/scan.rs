//! The inner loops: a batch of queries against a tile of codes, by rows or by columns.

use super::nearest::Nearest;
use crate::cpu::{CACHE_LINE, prefetch};
use std::hint::cold_path;
use std::ops::Range;

const WORD_BYTES: usize = size_of::<u64>();
/// The codes that are measured side by side.
pub const LANES: usize = 16;
/// How far ahead of its loads a scan asks for memory.
const AHEAD_BYTES: usize = 2048;

/// The same word of each of a group of codes.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Column([u64; LANES]);

/// Codes of one byte or more, side by side.
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub codes: &'a [u8],
    pub code_bytes: usize,
    pub first_id: usize,
}

/// Runs `work`, an `#[inline(always)]` closure, compiled for this CPU's best way to count bits.
#[multiversion::multiversion(targets(
    "x86_64+avx512vpopcntdq+avx512vl+avx512bw+avx512dq+bmi2+popcnt",
    "x86_64+avx2+bmi2+popcnt",
    "x86_64+popcnt",
))]
fn counting_bits(work: impl FnOnce()) {
    work()
}

/// A code as whole words, and a last one of one to eight bytes with zeros for the others.
#[inline(always)]
fn split(code: &[u8]) -> (&[[u8; WORD_BYTES]], u64) {
    let (whole, rest) = code.split_at((code.len() - 1) / WORD_BYTES * WORD_BYTES);
    let last = match code.last_chunk() {
        Some(&word) => u64::from_le_bytes(word) >> (8 * (WORD_BYTES - rest.len())),
        None => short_word(code),
    };
    (whole.as_chunks().0, last)
}

/// A code of one to seven bytes, from loads that may overlap.
#[inline(always)]
fn short_word(code: &[u8]) -> u64 {
    match (code.first_chunk(), code.last_chunk()) {
        (Some(&low), Some(&high)) => {
            u64::from(u32::from_le_bytes(low))
                | u64::from(u32::from_le_bytes(high)) << (8 * (code.len() - size_of::<u32>()))
        }
        _ => {
            let placed = |at: usize| u64::from(code[at]) << (8 * at);
            placed(0) | placed(code.len() / 2) | placed(code.len() - 1)
        }
    }
}

/// Asks for one cache line, some way past the start of `bytes`.
#[inline(always)]
fn prefetch_past(bytes: &[u8]) {
    prefetch(bytes.as_ptr().addr() + AHEAD_BYTES);
}

/// Calls `body` with the length of a code. Up to a cache line, the compiler then knows its number
/// of words, and unrolls the loops over them.
#[inline(always)]
fn with_known_words(code_bytes: usize, mut body: impl FnMut(usize)) {
    let unused = code_bytes.wrapping_neg() % WORD_BYTES;
    match code_bytes.div_ceil(WORD_BYTES) {
        1 if unused == 0 => body(WORD_BYTES),
        1 if unused == WORD_BYTES / 2 => body(WORD_BYTES / 2),
        1 => body(WORD_BYTES - unused),
        2 => body(2 * WORD_BYTES - unused),
        3 => body(3 * WORD_BYTES - unused),
        4 => body(4 * WORD_BYTES - unused),
        5 => body(5 * WORD_BYTES - unused),
        6 => body(6 * WORD_BYTES - unused),
        7 => body(7 * WORD_BYTES - unused),
        8 => body(8 * WORD_BYTES - unused),
        _ => body(code_bytes),
    }
}

/// Reads the codes where they lie, which suits few queries and very long codes.
pub fn by_rows(tile: Tile<'_>, queries: &[u8], nearest: &mut [Nearest]) {
    for (query, nearest) in queries.chunks_exact(tile.code_bytes).zip(nearest) {
        counting_bits(
            #[inline(always)]
            || match tile.code_bytes {
                CACHE_LINE.. => scan_long_rows(tile, query, nearest),
                _ => with_known_words(
                    tile.code_bytes,
                    #[inline(always)]
                    |code_bytes| scan_short_rows(Tile { code_bytes, ..tile }, query, nearest),
                ),
            },
        );
    }
}

#[inline(always)]
fn scan_rows(tile: Tile<'_>, nearest: &mut Nearest, measure: impl Fn(&[u8]) -> u64) {
    let mut bound = nearest.bound();
    for (id, code) in (tile.first_id..).zip(tile.codes.chunks_exact(tile.code_bytes)) {
        let distance = measure(code);
        if distance < bound {
            cold_path();
            bound = nearest.admit(distance, id);
        }
    }
}

#[inline(always)]
fn scan_short_rows(tile: Tile<'_>, query: &[u8], nearest: &mut Nearest) {
    let (query_words, query_last) = split(&query[..tile.code_bytes]);
    scan_rows(
        tile,
        nearest,
        #[inline(always)]
        |code| {
            prefetch_past(code);
            let (words, last) = split(code);
            let mut distance = differing_bits(last, query_last);
            for (&word, &other) in words.iter().zip(query_words) {
                distance += differing_bits(u64::from_le_bytes(word), u64::from_le_bytes(other));
            }
            distance
        },
    );
}

/// A line at a time. The last line ends with the code, and what it shares with the one before is
/// masked out.
#[inline(always)]
fn scan_long_rows(tile: Tile<'_>, query: &[u8], nearest: &mut Nearest) {
    type Line = [u64; CACHE_LINE / WORD_BYTES];
    let line = |bytes: &[u8]| bytemuck::pod_read_unaligned::<Line>(&bytes[..CACHE_LINE]);
    let (whole, last) =
        ((tile.code_bytes - 1) / CACHE_LINE * CACHE_LINE, tile.code_bytes - CACHE_LINE);
    let mut mask = [u8::MAX; CACHE_LINE];
    mask[..whole - last].fill(0);
    let (mask, query_last) = (line(&mask), line(&query[last..]));
    let query_lines = query[..whole].as_chunks::<CACHE_LINE>().0;
    scan_rows(
        tile,
        nearest,
        #[inline(always)]
        |code| {
            prefetch_past(&code[last..]);
            let mut sums = line(&code[last..]);
            for (i, sum) in sums.iter_mut().enumerate() {
                *sum = ((*sum ^ query_last[i]) & mask[i]).count_ones().into();
            }
            for (own, other) in code.as_chunks::<CACHE_LINE>().0.iter().zip(query_lines) {
                keep_turns_apart();
                prefetch_past(own);
                let (own, other) = (line(own), line(other));
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum += differing_bits(own[i], other[i]);
                }
            }
            sums.iter().sum()
        },
    );
}

/// Turns the codes into `columns` first, so that a vector holds a word of several codes and no sum
/// crosses its lanes.
pub fn by_columns(
    tile: Tile<'_>,
    queries: &[u8],
    nearest: &mut [Nearest],
    columns: &mut Vec<Column>,
) {
    let (count, words) = (tile.codes.len() / tile.code_bytes, tile.code_bytes.div_ceil(WORD_BYTES));
    columns.resize(count.div_ceil(LANES) * words, Column([0; LANES]));
    with_known_words(
        tile.code_bytes,
        #[inline(always)]
        |code_bytes| transpose(Tile { code_bytes, ..tile }, columns),
    );
    counting_bits(
        #[inline(always)]
        || {
            for (query, nearest) in queries.chunks_exact(tile.code_bytes).zip(nearest) {
                scan_columns(columns, tile.first_id..tile.first_id + count, query, nearest);
            }
        },
    );
}

#[inline(always)]
fn transpose(tile: Tile<'_>, columns: &mut [Column]) {
    let groups = columns.chunks_exact_mut(tile.code_bytes.div_ceil(WORD_BYTES));
    for (group, codes) in groups.zip(tile.codes.chunks(LANES * tile.code_bytes)) {
        for (lane, code) in (0..LANES).zip(codes.chunks_exact(tile.code_bytes)) {
            code.chunks(CACHE_LINE).for_each(prefetch_past);
            let (words, last) = split(code);
            for (column, &word) in group.iter_mut().zip(words) {
                column.0[lane] = u64::from_le_bytes(word);
            }
            group[words.len()].0[lane] = last;
        }
    }
}

#[inline(always)]
fn scan_columns(columns: &[Column], ids: Range<usize>, query: &[u8], nearest: &mut Nearest) {
    let (query_words, query_last) = split(query);
    let mut bound = nearest.bound();
    for (number, group) in columns.chunks_exact(query_words.len() + 1).enumerate() {
        // Less the bound, the distance of a candidate is negative.
        let mut excesses = [bound.wrapping_neg(); LANES];
        group[query_words.len()].add_differences(query_last, &mut excesses);
        for (column, &word) in group.iter().zip(query_words) {
            keep_turns_apart();
            column.add_differences(u64::from_le_bytes(word), &mut excesses);
        }
        if excesses.iter().fold(false, |any, excess| any | (excess.cast_signed() < 0)) {
            cold_path();
            bound = admit_lanes(excesses, ids.start + number * LANES..ids.end, nearest);
        }
    }
}

/// Lanes past the end of `ids` hold no code. Returns the new bound.
#[inline(never)]
fn admit_lanes(excesses: [u64; LANES], ids: Range<usize>, nearest: &mut Nearest) -> u64 {
    let bound = nearest.bound();
    let mut lanes = excesses.iter().rfold(0, |lanes, excess| lanes << 1 | excess >> 63);
    lanes &= (1 << ids.len().min(LANES)) - 1;
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        nearest.admit(excesses[lane].wrapping_add(bound), ids.start + lane);
        lanes &= lanes - 1;
    }
    nearest.bound()
}

/// For a loop whose body is vectors already. LLVM would vectorise across its turns, with gathers.
#[inline(always)]
fn keep_turns_apart() {
    std::hint::black_box(());
}

impl Column {
    #[inline(always)]
    fn add_differences(&self, word: u64, distances: &mut [u64; LANES]) {
        for (distance, &own) in distances.iter_mut().zip(&self.0) {
            *distance = distance.wrapping_add(differing_bits(own, word));
        }
    }
}

#[inline(always)]
fn differing_bits(x: u64, y: u64) -> u64 {
    (x ^ y).count_ones().into()
}
