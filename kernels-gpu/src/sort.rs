//! A stable radix sort of 64-bit keys. Each pass orders them by one digit: a warp counts the digits in
//! its part of the keys, the counts become places, and the warp moves its keys there.

use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, Shared, kernels, thread};

pub const DIGIT_BITS: u32 = 8;
pub const DIGITS: u32 = 1 << DIGIT_BITS;
/// For each warp of a block.
pub const SHARED_BYTES: usize = DIGITS as usize * size_of::<u32>();

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortArgs {
    pub from: Global<u64>,
    pub to: Global<u64>,
    /// At most 2^31.
    pub len: u32,
    /// The bits below the digit.
    pub shift: u32,
    pub parts: u32,
    /// A multiple of a warp.
    pub part_len: u32,
    /// The total of each digit, zeros at first, and then for each digit a word for each part.
    pub table: Global<u32>,
}

impl SortArgs {
    #[inline]
    fn entry(&self, digit: u32, part: u32) -> Global<u32> {
        self.table.add(DIGITS + digit * self.parts + part)
    }

    /// This warp's part, and its counters in shared memory.
    #[inline]
    fn own(&self) -> (u32, Shared<u32>) {
        (
            thread::index_1d() / WARP_SIZE,
            Shared::base().add(thread::thread_idx_x() / WARP_SIZE * DIGITS),
        )
    }

    /// The whole warp visits each 32 of a part's keys, with their digits. A lane past the end has none.
    #[inline]
    unsafe fn for_each_row(&self, part: u32, mut visit: impl FnMut(u64, Option<u32>)) {
        const UNROLL: usize = 4;
        let (mut first, end) = (part * self.part_len, self.len.min((part + 1) * self.part_len));
        while first < end {
            let index = |k: usize| first + k as u32 * WARP_SIZE + warp::lane_id_1d();
            // SAFETY: the caller's keys exist.
            let keys: [u64; UNROLL] =
                core::array::from_fn(|k| unsafe { self.from.add(index(k).min(end - 1)).load() });
            (0..UNROLL).for_each(|k| {
                visit(keys[k], (index(k) < end).then_some((keys[k] >> self.shift) as u32 % DIGITS))
            });
            first += UNROLL as u32 * WARP_SIZE;
        }
    }
}

#[inline]
fn digits_of_lane() -> impl Iterator<Item = u32> {
    (0..DIGITS / WARP_SIZE).map(|turn| turn * WARP_SIZE + warp::lane_id_1d())
}

/// # Safety
/// The arguments must be as they say, with exactly a warp for each part, and its [`SHARED_BYTES`].
unsafe fn count(args: &SortArgs) {
    let (part, counts) = args.own();
    // SAFETY: the caller's contract, and the counters are this warp's.
    unsafe {
        digits_of_lane().for_each(|digit| counts.add(digit).store(0));
        warp::sync_warp(u32::MAX);
        args.for_each_row(part, |_, digit| {
            digit.into_iter().for_each(|digit| counts.add(digit).atomic_add(1))
        });
        warp::sync_warp(u32::MAX);
        for digit in digits_of_lane() {
            let count = counts.add(digit).load();
            args.entry(digit, part).store(count);
            if count > 0 {
                args.table.add(digit).atomic_add(count);
            }
        }
    }
}

/// # Safety
/// [`count`] must have run, and there be exactly a warp for each digit.
unsafe fn place(args: &SortArgs) {
    let (digit, add) = (thread::index_1d() / WARP_SIZE, |a: u32, b: u32| a + b);
    // SAFETY: the caller's contract. Every lane takes each turn.
    unsafe {
        let total = |other| if other < digit { args.table.add(other).load() } else { 0 };
        let (mut start, mut first) = (warp::reduce(digits_of_lane().map(total).sum(), add), 0);
        while first < args.parts {
            let part = first + warp::lane_id_1d();
            let count = if part < args.parts { args.entry(digit, part).load() } else { 0 };
            let end = start + warp::scan(count, add);
            if part < args.parts {
                args.entry(digit, part).store(end - count);
            }
            (start, first) = (warp::shuffle(end, WARP_SIZE - 1), first + WARP_SIZE);
        }
    }
}

/// # Safety
/// As for [`count`], and [`place`] must have run.
unsafe fn deal(args: &SortArgs) {
    let ((part, places), lane) = (args.own(), warp::lane_id_1d());
    // SAFETY: the caller's contract. The first lane with a digit takes its places for all.
    unsafe {
        digits_of_lane().for_each(|digit| places.add(digit).store(args.entry(digit, part).load()));
        args.for_each_row(part, |key, digit| {
            warp::sync_warp(u32::MAX);
            let peers = warp::warp_match_any(u32::MAX, digit.unwrap_or(DIGITS));
            let (leader, rank) = (peers.trailing_zeros(), (peers & ((1 << lane) - 1)).count_ones());
            let claim = |digit| places.add(digit).fetch_add(peers.count_ones());
            let start = warp::shuffle(digit.filter(|_| lane == leader).map_or(0, claim), leader);
            if digit.is_some() {
                args.to.add(start + rank).store(key);
            }
        });
    }
}

kernels! {
    SortArgs, threads = 128, resident = 8;
    sort_count = count;
    sort_place = place;
    sort_deal = deal;
}
