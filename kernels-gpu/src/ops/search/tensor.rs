//! The filter on one-bit tensor cores, which count `|query & code|`.
//!
//! The distance is `|query| + |code| - 2 |query & code|`. Each count starts from `-|code| / 2`,
//! rounded up, so that one comparison for each query settles nearly all of a warp's codes.
//!
//! For Tanimoto the count is multiplied by a factor of the query's, and compared with `|query| + |code|`.
//!
//! Pairs that may be near wait in a queue, so that all lanes can measure them exactly together.
//!
//! A warp holds `TILES` tiles of 16 codes in registers, and the block's queries pass by from shared
//! memory, 8 at a time. Four lanes share a row, and take its units in turn.

use super::Stage;
use super::measure::{FARTHEST, Measure};
use crate::codes::mask_past;
use crate::index::Divisor;
use crate::pack::Pack;
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Shared, kernels, opaque, thread};

pub const QUERY_TILE: usize = 8;
/// A tile that holds the row of a bound may shortlist all its ties.
pub const MOST_TILE_CODES: usize = 8 * CODE_TILE;
const CODE_TILE: usize = 16;
const LANES_PER_ROW: u32 = 4;
/// Above any count, and below the negative of any.
const OUT_OF_REACH: i32 = 1 << 29;

/// The bits below the point of Tanimoto's factors. A count times the greatest one still fits an `i32`.
const fn fraction_bits(words: usize) -> u32 {
    30 - 2 * (128 * words).ilog2()
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TensorArgs {
    pub stage: Stage,
    /// A block takes one group of queries, and one range of the sample.
    pub groups: Divisor,
    pub group_tiles: u32,
    /// The words in a warp's queue, which are at least two for each lane.
    pub queue_len: u32,
    /// Whether every unit of every code is aligned.
    pub aligned: bool,
    /// A multiple of a warp's codes.
    pub range_len: u64,
}

/// The bytes that a lane loads at once, if it has that many words of a row.
const fn unit(words: usize) -> usize {
    if words == 2 { 8 } else { 16 }
}

/// A tile of queries in shared memory: the lanes' `WORDS` words, a unit at a time, then each
/// query's least count that may be near, its set bits (or for Tanimoto its factor), and its bound.
#[derive(Clone, Copy)]
struct QueryTile<const WORDS: usize>(Shared<u32>);

const fn tile_bytes(words: usize) -> usize {
    4 * words * WARP_SIZE as usize + 16 * QUERY_TILE
}

impl<const WORDS: usize> QueryTile<WORDS> {
    const UNIT: u32 = unit(WORDS) as u32;

    #[inline]
    fn number(number: u32) -> Self {
        Self(Shared::base().byte_add(number * tile_bytes(WORDS) as u32))
    }

    #[inline]
    fn unit(self, lane: u32, turn: u32) -> Shared<u32> {
        self.0.byte_add((turn * WARP_SIZE + lane) * Self::UNIT)
    }

    #[inline]
    fn least_counts(self) -> Shared<i32> {
        self.0.add(WORDS as u32 * WARP_SIZE).cast()
    }

    #[inline]
    fn set_bits(self) -> Shared<i32> {
        self.least_counts().add(QUERY_TILE as u32)
    }

    #[inline]
    fn bounds(self) -> Shared<u64> {
        self.set_bits().add(QUERY_TILE as u32).cast()
    }

    /// Where a row's unit is read from, and the bytes to drop there. One that would pass the end of
    /// the row is moved back.
    #[inline]
    fn start(unit: u32, bytes: u32) -> (u32, u32) {
        let start = (unit * Self::UNIT).min(bytes - Self::UNIT);
        (start, unit * Self::UNIT - start)
    }

    /// Writes one column. Without a query, nothing is near it.
    #[inline]
    unsafe fn fill(self, column: u32, stage: &Stage, query: Option<u32>, least_row: u64) {
        let (queries, words_per_unit) = (&stage.queries, Self::UNIT / 4);
        // SAFETY: the kernel's contract, and each column has one writer.
        unsafe {
            let bound = query.and_then(|query| stage.bound_of(query));
            let (query, bound) = (bound.and(query), bound.unwrap_or(0));
            let mut set_bits = if query.is_some() { 0 } else { OUT_OF_REACH };
            for index in 0..opaque(WORDS as u32 * LANES_PER_ROW) {
                let (unit, word) = (index / words_per_unit, index % words_per_unit);
                let (start, dropped) = Self::start(unit, queries.bytes);
                let read = |query: u32| queries.word(queries.row(query.into()), start + 4 * word);
                let bits = query.map_or(0, read) & mask_past(dropped, word);
                let lane = column * LANES_PER_ROW + unit % LANES_PER_ROW;
                self.unit(lane, unit / LANES_PER_ROW).add(word).store(bits);
                set_bits += bits.count_ones() as i32;
            }
            let reach = stage.keys.reach(bound, least_row);
            let (least_count, other) = match stage.measure {
                Measure::Hamming => ((set_bits - reach.min(OUT_OF_REACH / 2) + 1) >> 1, set_bits),
                _ if query.is_none() || reach < 0 => (i32::MAX, 0),
                _ if reach >= FARTHEST => (-OUT_OF_REACH, 0),
                Measure::Tanimoto => {
                    // One more than the reciprocal of the least similarity. The greatest passes every count but 0.
                    let (bits, shared) = (fraction_bits(WORDS), f64::from(FARTHEST - reach - 1));
                    let factor = (1.0 + f64::from(FARTHEST) / shared) * f64::from(1 << bits) + 1.0;
                    (set_bits << bits, (factor as i32).min(i32::MAX / (128 * WORDS as i32)))
                }
            };
            self.least_counts().add(column).store(least_count);
            self.set_bits().add(column).store(other);
            self.bounds().add(column).store(bound);
        }
    }

    /// This lane's words of its column.
    #[inline]
    unsafe fn words(self) -> [u32; WORDS] {
        unit_by_unit(|turn| {
            let place = self.unit(warp::lane_id_1d(), turn);
            // SAFETY: the kernel's contract, and the tile was filled.
            unsafe {
                match Self::UNIT {
                    8 => Pack::of_bits(place.cast().load()),
                    _ => Pack::of_words::<4>(place.cast().load()),
                }
            }
        })
    }
}

#[inline]
fn unit_by_unit<const WORDS: usize>(load: impl Fn(u32) -> Pack) -> [u32; WORDS] {
    let (mut pack, words_per_unit) = (Pack::default(), unit(WORDS) / 4);
    from_fn(|word| {
        if word % words_per_unit == 0 {
            pack = load((word / words_per_unit) as u32);
        }
        pack.0[word % words_per_unit]
    })
}

/// Adds the bits that each code shares with each query to `counts`. Of a tile, a lane has an upper
/// and a lower row, each in two columns.
///
/// # Safety
/// The whole warp must call it.
#[inline]
#[track_caller]
unsafe fn count_shared_bits<const WORDS: usize, const TILES: usize>(
    codes: &[[[u32; WORDS]; 2]; TILES],
    query: [u32; WORDS],
    counts: [[i32; 4]; TILES],
) -> [[i32; 4]; TILES] {
    (0..WORDS / 2).fold(counts, |counts, pair| {
        from_fn(|tile| {
            let rows = from_fn(|i| codes[tile][i % 2][2 * pair + i / 2]);
            // SAFETY: the caller's contract.
            unsafe { warp::and_popc_16x8x256(rows, from_fn(|i| query[2 * pair + i]), counts[tile]) }
        })
    })
}

/// A warp's codes. A lane's row `i` is at the position `first + 8 * i + lane / 4`.
struct Held<const WORDS: usize, const TILES: usize, const TANIMOTO: bool> {
    first: u64,
    words: [[[u32; WORDS]; 2]; TILES],
    /// For Tanimoto, what is added to a count after its factor.
    starting_counts: [[i32; 4]; TILES],
    /// A bit for each of the lane's rows that has an odd number of set bits.
    odd: u32,
}

#[inline]
fn position(first: u64, row: u32) -> u64 {
    first + u64::from(8 * row + warp::lane_id_1d() / LANES_PER_ROW)
}

impl<const WORDS: usize, const TILES: usize, const TANIMOTO: bool> Held<WORDS, TILES, TANIMOTO> {
    /// Positions past the sample's end repeat its last code.
    #[inline]
    unsafe fn load(TensorArgs { stage, aligned, .. }: &TensorArgs, first: u64) -> Self {
        let Stage { codes, sample, .. } = stage;
        let row_words = |row: usize, is_plain: bool| {
            let code = match is_plain {
                true => {
                    codes.row(position(first, 0)).byte_offset(8 * row as i64 * codes.row_stride)
                }
                false => codes.row(sample.row(position(first, row as u32).min(sample.len - 1))),
            };
            unit_by_unit(|turn| {
                let index = turn * LANES_PER_ROW + warp::lane_id_1d() % LANES_PER_ROW;
                let (start, dropped) = QueryTile::<WORDS>::start(index, codes.bytes);
                // SAFETY: the kernel's contract, and the unit lies within the row.
                let pack = unsafe { Pack::load(code.add(start), unit(WORDS), is_plain) };
                // Masking also frees the words from the registers that they were loaded into, which
                // ptxas would otherwise copy them out of for every product.
                Pack(from_fn(|word| pack.0[word] & mask_past(dropped, word as u32)))
            })
        };
        let all = |is_plain| from_fn(|tile| from_fn(|half| row_words(2 * tile + half, is_plain)));
        let is_whole = first + (TILES * CODE_TILE) as u64 <= sample.len;
        let words =
            if *aligned && sample.stride_bits == 0 && is_whole { all(true) } else { all(false) };
        // SAFETY: the kernel's contract, and the whole warp calls this.
        let set_bits = unsafe { count_shared_bits(&words, [u32::MAX; WORDS], [[0; 4]; TILES]) };
        let is_odd = |row: usize| set_bits[row / 2][row % 2 * 2] as u32 & 1;
        let start =
            |bits: i32| if TANIMOTO { -(bits << fraction_bits(WORDS)) } else { (1 - bits) >> 1 };
        let mut held = Self {
            first,
            words,
            starting_counts: set_bits.map(|tile| tile.map(start)),
            odd: (0..2 * TILES).fold(0, |odd, row| odd | is_odd(row) << row),
        };
        if stage.allowed.address() != 0 {
            (0..2 * TILES).for_each(|row| {
                // SAFETY: the kernel's contract.
                if !unsafe {
                    stage.allows(sample.row(position(first, row as u32).min(sample.len - 1)))
                } {
                    held.words[row / 2][row % 2] = [0; WORDS];
                    (0..2).for_each(|c| {
                        held.starting_counts[row / 2][row % 2 * 2 + c] = -2 * OUT_OF_REACH
                    });
                }
            });
        }
        held
    }

    /// This lane's pairs, as what is compared with each column's least.
    #[inline]
    #[track_caller]
    unsafe fn counts(&self, queries: QueryTile<WORDS>) -> [[i32; 4]; TILES] {
        // SAFETY: the kernel's contract, and the whole warp calls this.
        unsafe {
            if !TANIMOTO {
                return count_shared_bits(&self.words, queries.words(), self.starting_counts);
            }
            let factors: [i32; 2] =
                queries.set_bits().cast().add(warp::lane_id_1d() % LANES_PER_ROW).load();
            let counts = count_shared_bits(&self.words, queries.words(), [[0; 4]; TILES]);
            from_fn(|tile| {
                from_fn(|i| {
                    counts[tile][i] * factors[i % 2] + self.starting_counts[tile][i / 2 * 2]
                })
            })
        }
    }

    /// Whether any of this lane's pairs may be within its bound.
    #[inline]
    unsafe fn may_be_near(&self, queries: QueryTile<WORDS>) -> bool {
        // SAFETY: the kernel's contract, and the whole warp calls this.
        let (least, counts): ([i32; 2], _) = unsafe {
            (
                queries.least_counts().cast().add(warp::lane_id_1d() % LANES_PER_ROW).load(),
                self.counts(queries),
            )
        };
        let greatest = |column: usize| {
            let counts = (0..2 * TILES).map(|row| counts[row / 2][row % 2 * 2 + column]);
            counts.fold(i32::MIN, i32::max)
        };
        (greatest(0) >= least[0]) | (greatest(1) >= least[1])
    }

    /// A bit for each of this lane's rows that may be near, in one half for each column. It counts again,
    /// which spares the usual case some registers. Hamming's ties are left out if they come too late.
    #[inline]
    unsafe fn near(&self, stage: &Stage, queries: QueryTile<WORDS>) -> u32 {
        // SAFETY: the kernel's contract, and the whole warp calls this.
        unsafe {
            let counts = self.counts(queries);
            let [low, high]: [u32; 2] = from_fn(|c| {
                let column = warp::lane_id_1d() % LANES_PER_ROW * 2 + c as u32;
                let count = |row: usize| counts[row / 2][row % 2 * 2 + c];
                if TANIMOTO {
                    let least = queries.least_counts().add(column).load();
                    return (0..2 * TILES)
                        .fold(0, |rows, row| rows | u32::from(count(row) >= least) << row);
                }
                let reaching = |least: i32| {
                    (0..2 * TILES)
                        .rfold(0, |rows, row| rows << 1 | (least - 1 - count(row)) as u32 >> 31)
                };
                let reach = stage
                    .keys
                    .reach(queries.bounds().add(column).load(), stage.sample.least_row(self.first));
                let least = queries.set_bits().add(column).load() - reach.min(OUT_OF_REACH / 2);
                let rows = reaching((least + 1) >> 1);
                if least & 1 == 0 && rows & self.odd != 0 {
                    rows & !self.odd | reaching(least / 2 + 1)
                } else {
                    rows
                }
            });
            low | high << 16
        }
    }
}

/// A warp's pairs that may be near. Each is a position in the sample, above a query of the block's.
struct Queue {
    slots: Shared<u64>,
    len: u32,
    /// From this length on, a warp's worth more might not fit.
    full: u32,
}

impl Queue {
    const QUERY_BITS: u32 = 16;

    /// Takes the pairs of [`Held::near`] until it is full, and returns the rest.
    #[inline]
    unsafe fn push(&mut self, mut near: u32, first: u64, tile: u32) -> u32 {
        let lane = warp::lane_id_1d();
        // SAFETY: the kernel's contract, and the whole warp calls this.
        unsafe {
            while self.len < self.full
                && let lanes @ 1.. = warp::ballot(near != 0)
            {
                if near != 0 {
                    let bit = near.trailing_zeros();
                    let query = tile * QUERY_TILE as u32 + lane % LANES_PER_ROW * 2 + bit / 16;
                    let slot = self.slots.add(self.len + (lanes & ((1 << lane) - 1)).count_ones());
                    slot.store(position(first, bit % 16) << Self::QUERY_BITS | u64::from(query));
                    near &= near - 1;
                }
                self.len += lanes.count_ones();
            }
        }
        near
    }

    /// Measures all the pairs. Returns whether the search may end.
    #[inline]
    unsafe fn serve(&mut self, stage: &Stage, first_query: u32) -> bool {
        let (mut index, mut ends) = (warp::lane_id_1d(), false);
        // SAFETY: the kernel's contract, and the whole warp calls this. A column without a query has
        // nothing near it.
        unsafe {
            warp::sync_warp(u32::MAX);
            while index < self.len {
                let pair = self.slots.add(index).load();
                let (position, query) =
                    (pair >> Self::QUERY_BITS, first_query + u32::from(pair as u16));
                ends |= position < stage.sample.len
                    && stage.admit(query, stage.measure(query, [stage.sample.row(position)])[0]);
                index += WARP_SIZE;
            }
            self.len = 0;
            warp::sync_warp(u32::MAX);
            warp::ballot(ends) != 0
        }
    }
}

/// A warp tests `TURN` tiles of queries between branches, so that their latencies overlap.
///
/// # Safety
/// The stage must be valid and have bounds, and its codes be contiguous and [of the form's
/// length](Form::code_bytes). The grid must have a block for each group and range, each with
/// [`Form::shared_bytes`] and then a queue for each warp.
unsafe fn filter<
    const WORDS: usize,
    const TILES: usize,
    const TURN: usize,
    const TANIMOTO: bool,
>(
    args: &TensorArgs,
) {
    const COLUMNS: u32 = QUERY_TILE as u32;
    let (stage, warp_codes) = (&args.stage, (TILES * CODE_TILE) as u32);
    let (range, group) = args.groups.div_rem(thread::block_idx_x());
    let start = u64::from(range) * args.range_len;
    let end = stage.sample.len.min(start + args.range_len);
    let first_query = |tile: u32| (group * args.group_tiles + tile) * COLUMNS;
    // SAFETY: the caller's contract. A warp's lanes take the same turns and branches.
    unsafe {
        for slot in thread::block_stride(args.group_tiles * COLUMNS) {
            let (tile, column) = (slot / COLUMNS, slot % COLUMNS);
            let query = Some(first_query(tile) + column)
                .filter(|&query| u64::from(query) < stage.queries.count);
            QueryTile::<WORDS>::number(tile).fill(
                column,
                stage,
                query,
                stage.sample.least_row(start),
            );
        }
        thread::sync_threads();
        let skipped =
            if stage.is_triangular { first_query(0) / warp_codes * warp_codes } else { 0 };
        let mut first =
            start.max(skipped.into()) + u64::from(thread::thread_idx_x() / WARP_SIZE * warp_codes);
        let queues = QueryTile::<WORDS>::number(args.group_tiles).0.cast::<u64>();
        let slots = queues.add(thread::thread_idx_x() / WARP_SIZE * args.queue_len);
        let (mut queue, mut tile) = (Queue { slots, len: 0, full: args.queue_len - WARP_SIZE }, 0);
        while first < end {
            // The codes are loaded again after the queue has been served, which needs their registers.
            let (held, mut left) = (Held::<WORDS, TILES, TANIMOTO>::load(args, first), 0);
            'tiles: while tile < args.group_tiles {
                let queries = |i: u32| QueryTile::number((tile + i).min(args.group_tiles - 1));
                let hits: [bool; TURN] = from_fn(|i| held.may_be_near(queries(i as u32)));
                if warp::ballot(hits.into_iter().fold(false, |any, hit| any | hit)) == 0 {
                    tile += TURN as u32;
                    continue;
                }
                core::hint::cold_path();
                let mut hits = hits.into_iter().rfold(0, |bits, hit| bits << 1 | u32::from(hit));
                let end = opaque(args.group_tiles.min(tile + TURN as u32));
                while tile < end {
                    tile += 1;
                    if warp::ballot(hits & 1 != 0) != 0 {
                        let near = held.near(stage, QueryTile::number(tile - 1));
                        left = queue.push(near, first, tile - 1);
                        if queue.len >= queue.full {
                            break 'tiles;
                        }
                    }
                    hits >>= 1;
                }
            }
            let next = if tile < args.group_tiles {
                first
            } else {
                first + u64::from(thread::block_dim_x() / WARP_SIZE * warp_codes)
            };
            while queue.len >= if next < end { queue.full } else { 1 } {
                if queue.serve(stage, first_query(0)) {
                    return;
                }
                left = queue.push(left, first, tile - 1);
            }
            (first, tile) = (next, if next == first { tile } else { 0 });
        }
    }
}

/// Declares the kernels for each measure and length of code, and lists them from the shortest.
macro_rules! forms {
    ($($name:ident: $measure:ident, $words:literal words, $tiles:literal tiles, $turn:literal a turn, $threads:literal threads;)+) => {
        $(kernels! {
            TensorArgs, threads = $threads, resident = 1;
            $name = filter::<$words, $tiles, $turn, { matches!(Measure::$measure, Measure::Tanimoto) }>;
        })+

        #[cfg(not(target_arch = "nvptx64"))]
        pub static FORMS: &[Form] = &[$(Form {
            kernel: &$name,
            measure: Measure::$measure,
            unit: unit($words),
            tile_codes: $tiles * CODE_TILE,
            words: $words,
        }),+];
    };
}

forms! {
    search_tensor_256: Hamming, 2 words, 8 tiles, 4 a turn, 384 threads;
    search_tensor_512: Hamming, 4 words, 4 tiles, 2 a turn, 384 threads;
    search_tensor_1024: Hamming, 8 words, 4 tiles, 2 a turn, 384 threads;
    search_tensor_2048: Hamming, 16 words, 2 tiles, 2 a turn, 384 threads;
    search_tensor_4096: Hamming, 32 words, 1 tiles, 1 a turn, 256 threads;
    search_tanimoto_256: Tanimoto, 2 words, 4 tiles, 4 a turn, 384 threads;
    search_tanimoto_512: Tanimoto, 4 words, 4 tiles, 4 a turn, 384 threads;
    search_tanimoto_1024: Tanimoto, 8 words, 4 tiles, 2 a turn, 384 threads;
    search_tanimoto_2048: Tanimoto, 16 words, 2 tiles, 2 a turn, 384 threads;
    search_tanimoto_4096: Tanimoto, 32 words, 1 tiles, 1 a turn, 256 threads;
}

/// A kernel, and what a plan must know of it.
#[cfg(not(target_arch = "nvptx64"))]
pub struct Form {
    pub kernel: &'static twinops_device::kernel::Kernel<TensorArgs>,
    pub measure: Measure,
    pub unit: usize,
    /// The codes that a warp holds.
    pub tile_codes: usize,
    words: usize,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Form {
    pub fn code_bytes(&self) -> core::ops::RangeInclusive<usize> {
        self.unit..=4 * self.words * LANES_PER_ROW as usize
    }

    pub fn shared_bytes(&self, group_tiles: usize) -> usize {
        group_tiles * tile_bytes(self.words)
    }
}
