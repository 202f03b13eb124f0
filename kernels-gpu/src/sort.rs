//! A stable radix sort of keys of 4 or 8 bytes. Each pass orders them by one digit: a block counts the digits
//! in its part of the keys, the counts become places, and the block moves its keys there. It puts each tile
//! of them in order in shared memory first, so that neighbouring threads write neighbouring keys.

use crate::walk::Share;
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, Shared, kernels, thread};

pub const DIGIT_BITS: u32 = 8;
pub const DIGITS: u32 = 1 << DIGIT_BITS;
/// A word for each digit.
pub const TABLE_BYTES: usize = DIGITS as usize * size_of::<u32>();
/// The keys that a thread can hold.
pub const MOST_ROWS: usize = 16;

/// For a tile, a table for each warp, and two more.
pub fn shared_bytes(warps: usize, rows: usize, key_size: usize) -> usize {
    warps * rows * WARP_SIZE as usize * key_size + (warps + 2) * TABLE_BYTES
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortArgs {
    pub from: Global<u8>,
    pub to: Global<u8>,
    /// At most 2^31.
    pub len: u32,
    /// The bits below the digit.
    pub shift: u32,
    pub parts: u32,
    /// Whole tiles.
    pub part_len: u32,
    /// A tile has this many keys for each thread.
    pub rows: u32,
    /// The total of each digit, zeros at first, and then for each digit a word for each part.
    pub table: Global<u32>,
}

trait Key: bytemuck::Pod + Into<u64> {
    const LAST: Self;
}

impl Key for u32 {
    const LAST: Self = Self::MAX;
}

impl Key for u64 {
    const LAST: Self = Self::MAX;
}

impl SortArgs {
    #[inline]
    fn entry(&self, digit: u32, part: u32) -> Global<u32> {
        self.table.add(DIGITS + digit * self.parts + part)
    }

    #[inline]
    fn digit(&self, key: impl Key) -> u32 {
        (key.into() >> self.shift) as u32 % DIGITS
    }

    /// Where this block's part starts and ends.
    #[inline]
    fn part(&self) -> (u32, u32) {
        let start = thread::block_idx_x() * self.part_len;
        (start, self.len.min(start + self.part_len))
    }
}

/// # Safety
/// The arguments must be as they say, with a block for each part, and its [`TABLE_BYTES`].
unsafe fn count<K: Key>(args: &SortArgs) {
    let (counts, (start, end)) = (Shared::<u32>::base(), args.part());
    // SAFETY: the caller's contract. Barriers part the counting from the clearing and the reading.
    unsafe {
        thread::block_stride(DIGITS).for_each(|digit| counts.add(digit).store(0));
        thread::sync_threads();
        Share::ALONE.stream::<8, _>(
            end - start,
            |index| args.from.cast::<K>().add(start + index).load(),
            |key| counts.add(args.digit(key)).atomic_add(1),
        );
        thread::sync_threads();
        for digit in thread::block_stride(DIGITS) {
            let count = counts.add(digit).load();
            args.entry(digit, thread::block_idx_x()).store(count);
            if count > 0 {
                args.table.add(digit).atomic_add(count);
            }
        }
    }
}

/// # Safety
/// [`count`] must have run, and there be exactly a warp for each digit.
unsafe fn place(args: &SortArgs) {
    let (digit, lane, add) =
        (thread::index_1d() / WARP_SIZE, warp::lane_id_1d(), |a: u32, b: u32| a + b);
    // SAFETY: the caller's contract. Every lane takes each turn.
    unsafe {
        let total = |other| if other < digit { args.table.add(other).load() } else { 0 };
        let earlier = (0..DIGITS / WARP_SIZE).map(|turn| total(turn * WARP_SIZE + lane)).sum();
        let (mut start, mut first) = (warp::reduce(earlier, add), 0);
        while first < args.parts {
            let part = first + lane;
            let count = if part < args.parts { args.entry(digit, part).load() } else { 0 };
            let end = start + warp::scan(count, add);
            if part < args.parts {
                args.entry(digit, part).store(end - count);
            }
            (start, first) = (warp::shuffle(end, WARP_SIZE - 1), first + WARP_SIZE);
        }
    }
}

/// How many of the warp's keys with this digit came before this lane's. `counts` has them for earlier rows.
///
/// # Safety
/// The whole warp must call it, with a table of its own.
#[inline]
unsafe fn rank_in_warp(counts: Shared<u32>, digit: u32) -> u32 {
    let lane = warp::lane_id_1d();
    // SAFETY: the caller's contract. The first lane with a digit counts for all.
    unsafe {
        warp::sync_warp(u32::MAX);
        // Votes are quicker than `match.any` when most digits differ.
        let peers = (0..DIGIT_BITS).fold(u32::MAX, |peers, bit| {
            let is_set = digit >> bit & 1 != 0;
            peers & (warp::ballot(is_set) ^ if is_set { 0 } else { u32::MAX })
        });
        let before = (peers & ((1 << lane) - 1)).count_ones();
        let start = if before == 0 { counts.add(digit).fetch_add(peers.count_ones()) } else { 0 };
        warp::shuffle(start, peers.trailing_zeros()) + before
    }
}

/// Makes the counts of the digits into their ends.
///
/// # Safety
/// One whole warp must call it, and have the table to itself.
#[inline]
unsafe fn accumulate(table: Shared<u32>) {
    let own = table.add(warp::lane_id_1d() * (DIGITS / WARP_SIZE));
    // SAFETY: the caller's contract.
    unsafe {
        let total = (0..DIGITS / WARP_SIZE).map(|i| own.add(i).load()).sum::<u32>();
        let mut end = warp::scan(total, |a, b| a + b) - total;
        for i in 0..DIGITS / WARP_SIZE {
            end += own.add(i).load();
            own.add(i).store(end);
        }
    }
}

/// # Safety
/// [`place`] must have run, and there be a block for each part, with its [`shared_bytes`].
unsafe fn deal<K: Key>(args: &SortArgs) {
    let (threads, lane, rows) = (thread::block_dim_x(), warp::lane_id_1d(), args.rows);
    let (warps, own_warp) = (threads / WARP_SIZE, thread::thread_idx_x() / WARP_SIZE);
    // Where each digit's keys so far end in the output, and where they end in the tile.
    let [places, ends] = [0, DIGITS].map(|offset| Shared::<u32>::base().add(offset));
    let counts = |warp: u32| ends.add((1 + warp) * DIGITS);
    let (tile, (mut first, end)) = (counts(warps).cast::<K>(), args.part());
    // SAFETY: the caller's contract. Every thread takes each tile, and barriers part its steps.
    unsafe {
        thread::block_stride(DIGITS).for_each(|digit| {
            places.add(digit).store(args.entry(digit, thread::block_idx_x()).load())
        });
        while first < end {
            // What pads the last tile sorts after its keys.
            let keys: [K; MOST_ROWS] = from_fn(|row| {
                let index = first + (own_warp * rows + row as u32) * WARP_SIZE + lane;
                if (row as u32) < rows && index < end {
                    args.from.cast().add(index).load()
                } else {
                    K::LAST
                }
            });
            (0..DIGITS / WARP_SIZE)
                .for_each(|turn| counts(own_warp).add(turn * WARP_SIZE + lane).store(0));
            let ranks: [u32; MOST_ROWS] = from_fn(|row| {
                if (row as u32) < rows {
                    rank_in_warp(counts(own_warp), args.digit(keys[row]))
                } else {
                    0
                }
            });
            thread::sync_threads();
            // Each warp's count becomes the way back from the digit's end to its own keys.
            for digit in thread::block_stride(DIGITS) {
                let total = (0..warps).rfold(0, |later, warp| {
                    let total = later + counts(warp).add(digit).load();
                    counts(warp).add(digit).store(total);
                    total
                });
                ends.add(digit).store(total);
                places.add(digit).store(places.add(digit).load() + total);
            }
            thread::sync_threads();
            if own_warp == 0 {
                accumulate(ends);
            }
            thread::sync_threads();
            (0..MOST_ROWS).for_each(|row| {
                if (row as u32) < rows {
                    let digit = args.digit(keys[row]);
                    let start = ends.add(digit).load() - counts(own_warp).add(digit).load();
                    tile.add(start + ranks[row]).store(keys[row]);
                }
            });
            thread::sync_threads();
            Share::ALONE.stream::<4, _>(
                (threads * rows).min(end - first),
                |index| {
                    let key = tile.add(index).load();
                    let digit = args.digit(key);
                    (key, places.add(digit).load() - (ends.add(digit).load() - index))
                },
                |(key, place)| args.to.cast().add(place).store(key),
            );
            first += threads * rows;
        }
    }
}

kernels! {
    SortArgs, threads = 256, resident = 3;
    sort_count_4 = count::<u32>;
    sort_count_8 = count::<u64>;
    sort_place = place;
    sort_deal_4 = deal::<u32>;
    sort_deal_8 = deal::<u64>;
}
