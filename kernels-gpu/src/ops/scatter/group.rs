//! A counting sort of the tuples by the slice that each names.

use super::{Groups, Job, SHARE};
use crate::index::Indexer;
use crate::lookup::Lookup;
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, kernels, thread};

/// A slice's members, where they start, its first job, and its number among the large groups.
pub type Slot = [u32; 4];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GroupArgs {
    pub indices: Global<u8>,
    pub tuples: Indexer<1, i64>,
    pub count: u32,
    /// To a slice's bytes in the data, and to its number.
    pub lookup: Lookup,
    pub numbering: Lookup,
    /// Zeros at first.
    pub slots: Global<Slot>,
    pub slot_count: u32,
    /// Null if each slice has a slot. Otherwise they are a hash table, with a power of two that is more
    /// than the tuples, and these are one more than the number of each slot's slice.
    pub owners: Global<u64>,
    /// Each tuple's slot, and its place in that group.
    pub places: Global<[u32; 2]>,
    /// Whether a group has only its last tuple. A slot then starts as one more than that one's number.
    pub keeps_last: bool,
    pub groups: Groups,
    /// Raised by a bad index.
    pub alarm: Alarm,
}

impl GroupArgs {
    #[inline]
    unsafe fn follow(&self, lookup: &Lookup, tuple: u32) -> Option<i64> {
        // SAFETY: the caller's tuple exists.
        unsafe { lookup.follow(self.indices.byte_offset(self.tuples.offsets(tuple)[0]), |_, _| ()) }
    }

    #[inline]
    unsafe fn slot_of(&self, slice: u64) -> u32 {
        if self.owners.address() == 0 {
            return slice as u32;
        }
        let mut slot = (slice.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        loop {
            slot &= self.slot_count - 1;
            // SAFETY: the slot is one of the table's.
            match unsafe { self.owners.add(slot).compare_exchange(0, slice + 1) } {
                Err(owner) if owner != slice + 1 => slot += 1,
                _ => return slot,
            }
        }
    }
}

/// Counts each slice's tuples. The lanes of a warp that name one slice take one turn at its slot.
///
/// # Safety
/// The arguments must be as they say, with a thread for each tuple and blocks of whole warps.
unsafe fn count(args: &GroupArgs) {
    let (tuple, lane) = (thread::index_1d(), warp::lane_id_1d());
    // SAFETY: the caller's contract. Every lane reaches the match and the shuffles.
    unsafe {
        let slice = (tuple < args.count).then(|| args.follow(&args.numbering, tuple));
        if slice == Some(None) {
            args.alarm.raise();
        }
        let slice = slice.flatten();
        let peers = warp::warp_match_any(u32::MAX, slice.unwrap_or(-1));
        let (last, mut slot, mut before) = (WARP_SIZE - 1 - peers.leading_zeros(), 0, 0);
        if let Some(slice) = slice.filter(|_| lane == last) {
            slot = args.slot_of(slice as u64);
            let members = args.slots.add(slot).cast::<u32>();
            before = if args.keeps_last {
                members.fetch_max(tuple + 1)
            } else {
                members.fetch_add(peers.count_ones())
            };
        }
        let (slot, before) = (warp::shuffle(slot, last), warp::shuffle(before, last));
        if slice.is_some() {
            args.places.add(tuple).store([slot, before + (peers & ((1 << lane) - 1)).count_ones()]);
        }
    }
}

/// Gives each group its members' and its jobs' places.
///
/// # Safety
/// [`count`] must have run, and there be a thread for each slot, in blocks of whole warps.
unsafe fn allot(args: &GroupArgs) {
    let (index, add) = (thread::index_1d(), |a: [u32; 3], b: [u32; 3]| from_fn(|k| a[k] + b[k]));
    let slot = args.slots.add(index);
    // SAFETY: the caller's contract. Every lane reaches the scan and the shuffles.
    unsafe {
        let counted = if index < args.slot_count { slot.load()[0] } else { 0 };
        let members = if args.keeps_last { counted.min(1) } else { counted };
        let needs = [members, members.div_ceil(SHARE), (members > SHARE).into()];
        let ends = warp::scan(needs, add);
        let [start, job, large] = from_fn(|k| {
            let asks = warp::lane_id_1d() == WARP_SIZE - 1 && ends[k] > 0;
            let base = if asks { args.groups.totals.add(k as u32).fetch_add(ends[k]) } else { 0 };
            warp::shuffle(base, WARP_SIZE - 1) + ends[k] - needs[k]
        });
        if members > 0 {
            slot.store([counted, start, job, (large + 1) * needs[2]]);
        }
    }
}

/// Writes the members and the jobs, unless an index was bad.
///
/// # Safety
/// [`allot`] must have run, and there be a thread for each tuple and room for all that is written.
unsafe fn list(args @ GroupArgs { groups, .. }: &GroupArgs) {
    let tuple = thread::index_1d();
    // SAFETY: the caller's contract, and each member and job is one thread's.
    unsafe {
        if tuple >= args.count || args.alarm.is_raised() {
            return;
        }
        let [slot, place] = args.places.add(tuple).load();
        let [members, start, first_job, large] = args.slots.add(slot).load();
        let (members, place) = match args.keeps_last {
            true if members != tuple + 1 => return,
            true => (1, 0),
            false => (members, place),
        };
        groups.members.add(start + place).store(tuple);
        if place % SHARE == 0 {
            let offset = args.follow(&args.lookup, tuple).unwrap_or(0);
            let (start, len, is_first) =
                (start + place, SHARE.min(members - place), (place == 0).into());
            groups.jobs.add(first_job + place / SHARE).store(Job {
                offset,
                start,
                len,
                large,
                is_first,
            });
            if large > 0 && place == 0 {
                groups.large_offsets.add(large - 1).store(offset);
            }
        }
    }
}

kernels! {
    GroupArgs, threads = 256, resident = 4;
    scatter_count = count;
    scatter_allot = allot;
    scatter_list = list;
}
