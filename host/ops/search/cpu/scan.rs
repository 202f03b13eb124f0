//! The inner loops: a batch of queries against a tile of codes, by rows or by columns.

use super::sieve::Sieve;
use crate::cpu::{CACHE_LINE, LEAD_BYTES, prefetch};
use std::hint::cold_path;
use std::ops::Range;

const WORD_BYTES: usize = size_of::<u64>();
/// The codes that are measured side by side.
pub const LANES: usize = 16;

/// The same word of each of a group of codes.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column([u64; LANES]);

/// A tile by columns, and for Tanimoto a column of each group's set bits.
#[derive(Default)]
pub struct Columns {
    words: Vec<Column>,
    set_bits: Vec<Column>,
}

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

#[inline(always)]
pub fn set_bits(code: &[u8]) -> u32 {
    let (words, last) = split(code);
    words.iter().map(|&word| u64::from_le_bytes(word).count_ones()).sum::<u32>() + last.count_ones()
}

/// Asks for one cache line, some way past the start of `bytes`.
#[inline(always)]
fn prefetch_past(bytes: &[u8]) {
    prefetch(bytes.as_ptr().addr() + LEAD_BYTES);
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
pub fn by_rows<const TANIMOTO: bool>(tile: Tile<'_>, queries: &[u8], sieves: &mut [Sieve<'_>]) {
    for (query, sieve) in queries.chunks_exact(tile.code_bytes).zip(sieves) {
        counting_bits(
            #[inline(always)]
            || match tile.code_bytes {
                CACHE_LINE.. => scan_long_rows::<TANIMOTO>(tile, query, sieve),
                _ => with_known_words(
                    tile.code_bytes,
                    #[inline(always)]
                    |code_bytes| {
                        scan_short_rows::<TANIMOTO>(Tile { code_bytes, ..tile }, query, sieve)
                    },
                ),
            },
        );
    }
}

#[inline(always)]
fn scan_rows<const TANIMOTO: bool>(
    tile: Tile<'_>,
    sieve: &mut Sieve<'_>,
    measure: impl Fn(&[u8]) -> u64,
) {
    let mut limit = sieve.limit::<TANIMOTO>();
    for (id, code) in (tile.first_id..).zip(tile.codes.chunks_exact(tile.code_bytes)) {
        let (differing, set_bits) =
            (measure(code), if TANIMOTO { set_bits(code).into() } else { 0 });
        if differing < limit(set_bits) {
            cold_path();
            sieve.admit(differing, set_bits, id);
            limit = sieve.limit::<TANIMOTO>();
        }
    }
}

#[inline(always)]
fn scan_short_rows<const TANIMOTO: bool>(tile: Tile<'_>, query: &[u8], sieve: &mut Sieve<'_>) {
    let (query_words, query_last) = split(&query[..tile.code_bytes]);
    scan_rows::<TANIMOTO>(
        tile,
        sieve,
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
fn scan_long_rows<const TANIMOTO: bool>(tile: Tile<'_>, query: &[u8], sieve: &mut Sieve<'_>) {
    type Line = [u64; CACHE_LINE / WORD_BYTES];
    let line = |bytes: &[u8]| bytemuck::pod_read_unaligned::<Line>(&bytes[..CACHE_LINE]);
    let (whole, last) =
        ((tile.code_bytes - 1) / CACHE_LINE * CACHE_LINE, tile.code_bytes - CACHE_LINE);
    let mut mask = [u8::MAX; CACHE_LINE];
    mask[..whole - last].fill(0);
    let (mask, query_last) = (line(&mask), line(&query[last..]));
    let query_lines = query[..whole].as_chunks::<CACHE_LINE>().0;
    scan_rows::<TANIMOTO>(
        tile,
        sieve,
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
pub fn by_columns<const TANIMOTO: bool>(
    tile: Tile<'_>,
    queries: &[u8],
    sieves: &mut [Sieve<'_>],
    Columns { words: columns, set_bits }: &mut Columns,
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
            set_bits.clear();
            set_bits.resize(columns.len() / words, Column([0; LANES]));
            if TANIMOTO {
                for (sums, group) in set_bits.iter_mut().zip(columns.chunks_exact(words)) {
                    group.iter().for_each(|column| column.add_differences(0, &mut sums.0));
                }
            }
            let ids = tile.first_id..tile.first_id + count;
            for (query, sieve) in queries.chunks_exact(tile.code_bytes).zip(sieves) {
                if sieve.wants_any_below(ids.end) {
                    scan_columns::<TANIMOTO>([columns, set_bits], ids.clone(), query, sieve);
                }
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
fn scan_columns<const TANIMOTO: bool>(
    [columns, set_bits]: [&[Column]; 2],
    ids: Range<usize>,
    query: &[u8],
    sieve: &mut Sieve<'_>,
) {
    let (query_words, query_last) = split(query);
    if !TANIMOTO {
        let whole_groups = &columns[..ids.len() / LANES * (query_words.len() + 1)];
        sieve.start_within(
            #[inline(always)]
            |k| distance_of_some(k, whole_groups, query),
        );
    }
    let mut limit = sieve.limit::<TANIMOTO>();
    for (number, (group, set_bits)) in
        columns.chunks_exact(query_words.len() + 1).zip(set_bits).enumerate()
    {
        // Less the limit, the differing bits of a candidate are negative.
        let mut excesses = [0; LANES];
        excesses
            .iter_mut()
            .zip(&set_bits.0)
            .for_each(|(excess, &bits)| *excess = limit(bits).wrapping_neg());
        add_distances(group, (query_words, query_last), &mut excesses);
        if excesses.iter().fold(false, |any, excess| any | (excess.cast_signed() < 0)) {
            cold_path();
            admit_lanes::<TANIMOTO>(excesses, set_bits, ids.start + number * LANES..ids.end, sieve);
            limit = sieve.limit::<TANIMOTO>();
        }
    }
}

#[inline(always)]
fn add_distances(
    group: &[Column],
    (words, last): (&[[u8; WORD_BYTES]], u64),
    sums: &mut [u64; LANES],
) {
    group[words.len()].add_differences(last, sums);
    for (column, &word) in group.iter().zip(words) {
        keep_turns_apart();
        column.add_differences(u64::from_le_bytes(word), sums);
    }
}

/// A distance that `k` of these codes are within: that of the `k`th best among each lane's nearest. This
/// pass has no branch to mispredict, and spares the next one most of its candidates.
#[inline(always)]
fn distance_of_some(k: usize, columns: &[Column], query: &[u8]) -> Option<u64> {
    if k > LANES || columns.is_empty() {
        return None;
    }
    let (query, mut nearest) = (split(query), [i64::MAX; LANES]);
    for group in columns.chunks_exact(query.0.len() + 1) {
        let mut distances = [0; LANES];
        add_distances(group, query, &mut distances);
        for lane in 0..LANES {
            nearest[lane] = nearest[lane].min(distances[lane].cast_signed());
        }
    }
    let mut kth = i64::MAX;
    for distance in nearest {
        let within = nearest.iter().filter(|&&other| other <= distance).count();
        kth = kth.min(if within >= k { distance } else { i64::MAX });
    }
    Some(kth.cast_unsigned())
}

/// Lanes past the end of `ids` hold no code.
#[inline(always)]
fn admit_lanes<const TANIMOTO: bool>(
    excesses: [u64; LANES],
    set_bits: &Column,
    ids: Range<usize>,
    sieve: &mut Sieve<'_>,
) {
    let limit = sieve.limit::<TANIMOTO>();
    let mut lanes = 0u64;
    for (lane, excess) in excesses.iter().enumerate() {
        lanes |= excess >> 63 << lane;
    }
    lanes &= (1 << ids.len().min(LANES)) - 1;
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        sieve.admit(
            excesses[lane].wrapping_add(limit(set_bits.0[lane])),
            set_bits.0[lane],
            ids.start + lane,
        );
        lanes &= lanes - 1;
    }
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
