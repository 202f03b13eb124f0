//! The `k` nearest of a query's shortlist. A block takes a query.

use super::results::Results;
use super::{NO_BOUND, Stage};
use core::array::from_fn;
use core::ops::RangeInclusive;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Shared, kernels, reduce, thread};

/// The codes that a thread measures between barriers.
pub const UNROLL: usize = 2;

/// That many keys, and their count.
pub fn shared_bytes(room: usize) -> usize {
    (room + 1) * size_of::<u64>()
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SelectArgs {
    pub stage: Stage,
    /// If not, there is no bound yet, and the block takes the whole sample.
    pub is_shortlisted: bool,
    pub k: u32,
    /// The keys in shared memory: a power of two, and at least `2 * UNROLL` for each thread.
    pub room: u32,
    /// With `k` for each query. They are written only if the sample is every code.
    pub results: Results,
}

/// Sorts the first `len` keys in shared memory, by a bitonic network.
///
/// # Safety
/// The whole block must call it, with room for `len` rounded up to a power of two.
#[inline]
unsafe fn sort(len: u32) {
    let (keys, padded) = (Shared::<u64>::base(), len.next_power_of_two());
    // SAFETY: the caller's contract. Between barriers, each key belongs to one pair.
    unsafe {
        for slot in thread::block_stride(padded - len) {
            keys.add(len + slot).store(u64::MAX);
        }
        thread::sync_threads();
        let (mut run, mut gap) = (2, 1);
        while run <= padded {
            for pair in thread::block_stride(padded / 2) {
                let slot = 2 * pair - (pair & (gap - 1));
                let (low, high) = (keys.add(slot), keys.add(slot + gap));
                let (first, second) = (low.load(), high.load());
                if (first > second) == (slot & run == 0) {
                    low.store(second);
                    high.store(first);
                }
            }
            thread::sync_threads();
            (run, gap) = if gap == 1 { (2 * run, run) } else { (run, gap / 2) };
        }
    }
}

/// A key that `most` of the block's do not exceed, found without a sort: the `most`-th least of its
/// teams' least keys. It is `u64::MAX`, which also stands for no key, if the teams are too few.
///
/// # Safety
/// The whole block must call it, and have room to spare for a key from each thread.
#[inline]
unsafe fn first_ceiling(mut least: u64, most: u32) -> u64 {
    let (threads, me) = (thread::block_dim_x(), thread::thread_idx_x());
    let Some(team_bits @ 1..) = (threads / (most + most / 2).max(1)).min(WARP_SIZE).checked_ilog2()
    else {
        return u64::MAX;
    };
    let (teams, member) = (threads >> team_bits, me & ((1 << team_bits) - 1));
    let (leasts, ceiling) = (Shared::<u64>::base(), Shared::<u64>::base().add(teams));
    // SAFETY: the caller's contract. Keys are distinct, so at most one team has a given rank.
    unsafe {
        for bit in 0..team_bits {
            least = least.min(reduce::shuffle_xor_wide(least, 1 << bit));
        }
        if member == 0 {
            leasts.add(me >> team_bits).store(least);
        }
        if me == 0 {
            ceiling.store(u64::MAX);
        }
        thread::sync_threads();
        let (mut rank, mut other) = (0, member);
        while other < teams {
            rank += u32::from(leasts.add(other).load() < least);
            other += 1 << team_bits;
        }
        for bit in 0..team_bits {
            rank += warp::shuffle_xor(rank, 1 << bit);
        }
        if member == 0 && rank == most - 1 && least != u64::MAX {
            ceiling.store(least);
        }
        thread::sync_threads();
        ceiling.load()
    }
}

/// The codes to choose from.
#[derive(Clone, Copy)]
struct Candidates {
    len: u64,
    /// Otherwise they are the whole sample: there is no shortlist, or it overflowed, or the last is too short.
    are_listed: bool,
}

impl SelectArgs {
    /// The keys of these candidates. One past the end is the last again.
    #[inline]
    unsafe fn keys(&self, candidates: Candidates, indices: [u64; UNROLL]) -> [u64; UNROLL] {
        let (stage, query) = (&self.stage, thread::block_idx_x());
        let indices = indices.map(|index| index.min(candidates.len - 1));
        // SAFETY: the kernel's contract, and only entries that were shortlisted are read.
        unsafe {
            match candidates.are_listed {
                true => indices.map(|index| stage.list(query).add(index).load()),
                false => stage.measure(query, indices.map(|index| stage.sample.row(index))),
            }
        }
    }

    /// Leaves the `most` least keys that are `wanted` in shared memory, in order, and says how many
    /// there are. `most` must be from 1 to half the room.
    #[inline]
    unsafe fn least(&self, candidates: Candidates, wanted: RangeInclusive<u64>, most: u32) -> u32 {
        let keys = Shared::<u64>::base();
        let count = keys.add(self.room).cast::<u32>();
        let (threads, me) = (thread::block_dim_x(), thread::thread_idx_x());
        let round = UNROLL as u32 * threads;
        let ((floor, mut ceiling), mut held, mut first) = (wanted.into_inner(), 0, 0);
        // SAFETY: the kernel's contract. Every thread takes each turn, and a turn starts with room
        // for a whole round.
        unsafe {
            while first < candidates.len {
                if me == 0 {
                    count.store(held);
                }
                let indices = from_fn(|i| first + u64::from(i as u32 * threads + me));
                let found = self.keys(candidates, indices);
                let is_wanted = |i: usize, ceiling| {
                    indices[i] < candidates.len && (floor..=ceiling).contains(&found[i])
                };
                if first == 0 {
                    let wanted = |i| if is_wanted(i, ceiling) { found[i] } else { u64::MAX };
                    let least = (0..UNROLL).map(wanted).fold(u64::MAX, u64::min);
                    ceiling = ceiling.min(first_ceiling(least, most));
                }
                thread::sync_threads();
                (0..UNROLL).for_each(|i| {
                    if is_wanted(i, ceiling) {
                        keys.add(count.fetch_add(1)).store(found[i]);
                    }
                });
                thread::sync_threads();
                held = count.load();
                thread::sync_threads();
                first += u64::from(round);
                if held + round > self.room || first >= candidates.len {
                    sort(held);
                    if held >= most {
                        (held, ceiling) = (most, keys.add(most - 1).load());
                    }
                }
            }
        }
        held
    }
}

/// Lowers the query's bound to its `k`-th key, and empties its shortlist. A `k` past half the room
/// takes several passes.
///
/// # Safety
/// The stage must be valid, the grid have a block for each query, and a block have [`shared_bytes`].
unsafe fn select(args: &SelectArgs) {
    let (stage, query) = (&args.stage, thread::block_idx_x());
    let keys = Shared::<u64>::base();
    // SAFETY: the caller's contract. The scratch memory is read before a barrier, and written after.
    unsafe {
        let [bound, listed] = match args.is_shortlisted {
            true => [stage.bound(query), stage.list_len(query)].map(|word| word.load()),
            false => [NO_BOUND, u64::MAX],
        };
        let is_short = stage.sample.stride_bits == 0 && listed < args.k.into() && bound != NO_BOUND;
        let (bound, are_listed) =
            if is_short { (NO_BOUND, false) } else { (bound, listed <= stage.capacity) };
        let candidates =
            Candidates { len: if are_listed { listed } else { stage.sample.len }, are_listed };
        let (mut done, mut floor, mut last) = (0, 0, bound);
        while done < args.k {
            let most = (args.k - done).min(args.room / 2);
            let held = args.least(candidates, floor..=bound, most);
            for slot in thread::block_stride(if stage.sample.stride_bits == 0 { most } else { 0 }) {
                let key = (slot < held).then(|| keys.add(slot).load());
                let place = u64::from(query) * u64::from(args.k) + u64::from(done + slot);
                args.results.write(stage, place, query, key);
            }
            last = if held == most { keys.add(most - 1).load() } else { bound };
            (done, floor) = (done + most, last.saturating_add(1));
            thread::sync_threads();
        }
        if thread::thread_idx_x() == 0 {
            stage.bound(query).store(last);
            stage.list_len(query).store(0);
        }
    }
}

kernels! {
    SelectArgs, threads = 640, resident = 1;
    search_select = select;
}
