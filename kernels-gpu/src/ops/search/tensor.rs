//! The filter on one-bit tensor cores, which count `|query & code|`.
//!
//! The distance is `|query| + |code| - 2 |query & code|`. Each count starts from `-|code| / 2`,
//! rounded up, so that one comparison for each query settles nearly all of a warp's codes.
//!
//! A warp holds `TILES` tiles of 16 codes in registers, and the block's queries pass by from shared
//! memory, 8 at a time. Four lanes share a row, and take its units in turn.

use super::Stage;
use crate::codes::mask_past;
use crate::index::Divisor;
use crate::pack::Pack;
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Shared, kernels, opaque, thread};

/// The major compute capabilities that have the instruction. Later cards emulate it.
pub const CARDS: core::ops::RangeInclusive<u32> = 8..=9;
pub const QUERY_TILE: usize = 8;
/// A tile that holds the row of a bound may shortlist all its ties.
pub const MOST_TILE_CODES: usize = 8 * CODE_TILE;
const CODE_TILE: usize = 16;
const LANES_PER_ROW: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TensorArgs {
    pub stage: Stage,
    /// A block takes one group of queries, and one range of the sample.
    pub groups: Divisor,
    pub group_tiles: u32,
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
/// query's least count that may be near, its set bits, and its bound.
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
        const OUT_OF_REACH: i32 = 1 << 30;
        let (queries, words_per_unit) = (&stage.queries, Self::UNIT / 4);
        // SAFETY: the kernel's contract, and each column has one writer.
        unsafe {
            let bound = query.map_or(0, |query| stage.bound(query).load());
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
            let least_count = (set_bits - stage.keys.reach(bound, least_row) + 1) >> 1;
            self.least_counts().add(column).store(least_count);
            self.set_bits().add(column).store(set_bits);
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
struct Held<const WORDS: usize, const TILES: usize> {
    first: u64,
    words: [[[u32; WORDS]; 2]; TILES],
    starting_counts: [[i32; 4]; TILES],
    /// A bit for each of the lane's rows that has an odd number of set bits.
    odd: u32,
}

#[inline]
fn position(first: u64, row: u32) -> u64 {
    first + u64::from(8 * row + warp::lane_id_1d() / LANES_PER_ROW)
}

impl<const WORDS: usize, const TILES: usize> Held<WORDS, TILES> {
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
        Self {
            first,
            words,
            starting_counts: set_bits.map(|tile| tile.map(|bits| (1 - bits) >> 1)),
            odd: (0..2 * TILES).fold(0, |odd, row| odd | is_odd(row) << row),
        }
    }

    /// Whether any of this lane's pairs may be within its bound.
    #[inline]
    unsafe fn may_be_near(&self, queries: QueryTile<WORDS>) -> bool {
        // SAFETY: the kernel's contract, and the whole warp calls this.
        let (least, counts): ([i32; 2], _) = unsafe {
            let least =
                queries.least_counts().cast().add(warp::lane_id_1d() % LANES_PER_ROW).load();
            (least, count_shared_bits(&self.words, queries.words(), self.starting_counts))
        };
        let greatest = |column: usize| {
            let counts = (0..2 * TILES).map(|row| counts[row / 2][row % 2 * 2 + column]);
            counts.fold(i32::MIN, i32::max)
        };
        (greatest(0) >= least[0]) | (greatest(1) >= least[1])
    }

    /// Counts again, which spares the usual case some registers, and shortlists what is near.
    #[inline]
    unsafe fn shortlist(&self, stage: &Stage, queries: QueryTile<WORDS>, first_query: u32) {
        let columns = [0, 1].map(|column| warp::lane_id_1d() % LANES_PER_ROW * 2 + column);
        let rows = stage.sample.len.saturating_sub(position(self.first, 0)).div_ceil(8);
        let in_sample = !(u32::MAX << rows.min(2 * TILES as u64));
        // SAFETY: the kernel's contract, and the whole warp calls this. A column without a query
        // has nothing near it.
        unsafe {
            let counts = count_shared_bits(&self.words, queries.words(), self.starting_counts);
            let count = |row: usize, c: usize| counts[row / 2][row % 2 * 2 + c];
            let set_bits = columns.map(|column| queries.set_bits().add(column).load());
            let near: [u32; 2] = from_fn(|c| {
                let bound = queries.bounds().add(columns[c]).load();
                let reach = stage.keys.reach(bound, stage.sample.least_row(self.first));
                let least = set_bits[c] - reach;
                let reaching = |least: i32| {
                    let reaches = |row: usize| u32::from(count(row, c) >= least);
                    (0..2 * TILES).fold(0, |rows, row| rows | reaches(row) << row)
                };
                (reaching((least + 1) >> 1) & !self.odd | reaching((least + 2) >> 1)) & in_sample
            });
            // Both claims are in flight before either is used.
            let slots: [u64; 2] = from_fn(|c| match near[c].count_ones() {
                0 => 0,
                count => stage.list_len(first_query + columns[c]).fetch_add(count.into()),
            });
            (0..2).for_each(|c| {
                let (mut near, mut slot) = (near[c], slots[c]);
                while near != 0 {
                    let row = near.trailing_zeros();
                    let pick =
                        |found, other| if other as u32 == row { count(other, c) } else { found };
                    let distance = set_bits[c] + (self.odd >> row & 1) as i32
                        - 2 * (0..2 * TILES).fold(0, pick);
                    let key =
                        stage.keys.of(distance as u32, stage.sample.row(position(self.first, row)));
                    stage.shortlist(first_query + columns[c], slot, key);
                    (near, slot) = (near & (near - 1), slot + 1);
                }
            });
        }
    }
}

/// # Safety
/// The stage must be valid and have bounds, and its codes be contiguous and [of the form's
/// length](Form::code_bytes). The grid must have a block for each group and range, each with
/// [`Form::shared_bytes`].
unsafe fn filter<const WORDS: usize, const TILES: usize>(args: &TensorArgs) {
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
        let mut first = start + u64::from(thread::thread_idx_x() / WARP_SIZE * warp_codes);
        while first < end {
            let held = Held::<WORDS, TILES>::load(args, first);
            for tile in 0..args.group_tiles {
                if warp::ballot(held.may_be_near(QueryTile::number(tile))) != 0 {
                    core::hint::cold_path();
                    held.shortlist(stage, QueryTile::number(tile), first_query(tile));
                }
            }
            first += u64::from(thread::block_dim_x() / WARP_SIZE * warp_codes);
        }
    }
}

kernels! {
    TensorArgs, threads = 384, resident = 1;
    search_tensor_256 = filter::<2, 8>;
    search_tensor_512 = filter::<4, 4>;
    search_tensor_1024 = filter::<8, 4>;
    search_tensor_2048 = filter::<16, 2>;
    search_tensor_4096 = filter::<32, 1>;
}

/// One of the kernels, and what a plan must know of it.
#[cfg(not(target_arch = "nvptx64"))]
pub struct Form {
    pub kernel: &'static twinops_device::kernel::Kernel<TensorArgs>,
    pub unit: usize,
    /// The codes that a warp holds.
    pub tile_codes: usize,
    words: usize,
}

/// From the shortest codes to the longest.
#[cfg(not(target_arch = "nvptx64"))]
pub static FORMS: [Form; 5] = [
    Form::new(&search_tensor_256, 2, 8),
    Form::new(&search_tensor_512, 4, 4),
    Form::new(&search_tensor_1024, 8, 4),
    Form::new(&search_tensor_2048, 16, 2),
    Form::new(&search_tensor_4096, 32, 1),
];

#[cfg(not(target_arch = "nvptx64"))]
impl Form {
    const fn new(
        kernel: &'static twinops_device::kernel::Kernel<TensorArgs>,
        words: usize,
        tiles: usize,
    ) -> Self {
        Self { kernel, unit: unit(words), tile_codes: tiles * CODE_TILE, words }
    }

    pub fn code_bytes(&self) -> core::ops::RangeInclusive<usize> {
        self.unit..=4 * self.words * LANES_PER_ROW as usize
    }

    pub fn shared_bytes(&self, group_tiles: usize) -> usize {
        group_tiles * tile_bytes(self.words)
    }
}
