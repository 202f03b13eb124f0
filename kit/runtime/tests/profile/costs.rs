//! What one request costs.

use crate::rig::{Body, last_row};
use bytemuck::Pod;
use twinops_device::{Shared, thread};

#[test]
fn sectors_are_the_aligned_runs_of_32_bytes_that_a_warp_touches() {
    // SAFETY: the simulator checks every access.
    let cases: [(Body, u64, u64); 9] = unsafe {
        [
            (|words, _| _ = words.load(), 1, 1),
            (|words, i| _ = words.cast::<u8>().add(i).load(), 1, 1),
            (|words, i| _ = words.add(i).load(), 1, 4),
            (|words, i| words.add(31 - i).store(0), 1, 4),
            (|words, i| _ = words.add(i + 1).load(), 1, 5),
            (|words, i| _ = words.add(2 * i).load(), 1, 8),
            (|words, i| _ = words.add(8 * i).load(), 1, 32),
            (|words, i| _ = words.cast::<[u32; 4]>().add(i).load(), 1, 16),
            // Three loads of a word, each of which spans all 384 bytes.
            (|words, i| _ = words.cast::<[u32; 3]>().add(i).load(), 3, 36),
        ]
    };
    for (case, (body, requests, sectors)) in cases.into_iter().enumerate() {
        let row = last_row(body);
        assert_eq!((row.global_requests, row.sectors), (requests, sectors), "case {case}");
        assert_eq!((row.shared_requests, row.atomic_collisions, row.idle_lanes), (0, 0, 0));
    }
}

unsafe fn clear_shared(lane: u32) {
    (0..32).for_each(|row| Shared::base().add(32 * row + lane).store([0u32; 4]));
    thread::sync_threads();
}

unsafe fn load<T: Pod>(lane: u32, index: u32) {
    clear_shared(lane);
    Shared::<T>::base().add(index).load();
}

#[test]
fn bank_conflicts_are_the_extra_passes_of_each_phase() {
    // SAFETY: the simulator checks every access.
    let cases: [(Body, u64); 14] = unsafe {
        [
            (|_, i| load::<u32>(i, i), 0),
            (|_, i| load::<u32>(i, 2 * i), 1),
            (|_, i| load::<u32>(i, 32 * i), 31),
            (|_, i| load::<u32>(i, 33 * i), 0),
            // Lanes that share a word get it together.
            (|_, i| load::<u32>(i, 7), 0),
            (|_, i| load::<u8>(i, i), 0),
            (|_, i| load::<u32>(i, i % 2 * 32), 1),
            // Two phases. Sixteen lanes, 16 bytes apart, go twice round the banks.
            (|_, i| load::<u64>(i, i), 0),
            (|_, i| load::<u64>(i, 2 * i), 2),
            // The same words as without a conflict, but each half-warp has those of half the banks.
            (|_, i| load::<u64>(i, i % 16 * 2 + i / 16), 2),
            // Four phases of eight lanes.
            (|_, i| load::<[u32; 4]>(i, i), 0),
            (|_, i| load::<[u32; 4]>(i, 2 * i), 4),
            (|_, i| load::<[u32; 4]>(i, 8 * i), 28),
            (|_, i| load::<[u32; 4]>(i, i / 8 * 8), 0),
        ]
    };
    for (case, (body, conflicts)) in cases.into_iter().enumerate() {
        let row = last_row(body);
        assert_eq!((row.shared_requests, row.bank_conflicts), (1, conflicts), "case {case}");
        assert_eq!(row.sectors_per_request(), None);
    }
}

unsafe fn count(lane: u32, index: u32) {
    clear_shared(lane);
    Shared::<u32>::base().add(index).atomic_add(1);
}

#[test]
fn atomics_collide_at_one_address_and_conflict_in_one_bank() {
    // SAFETY: the simulator checks every access.
    let cases: [(Body, u64, u64); 6] = unsafe {
        [
            (|words, i| words.add(i).atomic_add(1), 0, 0),
            (|words, i| words.add(i % 4).atomic_add(1), 28, 0),
            (|words, _| words.atomic_add(1), 31, 0),
            (|_, i| count(i, 0), 31, 0),
            (|_, i| count(i, 32 * i), 0, 31),
            (|_, i| count(i, i / 2 * 32), 16, 15),
        ]
    };
    for (case, (body, collisions, conflicts)) in cases.into_iter().enumerate() {
        let row = last_row(body);
        let found = (row.atomic_collisions, row.bank_conflicts);
        assert_eq!(found, (collisions, conflicts), "case {case}");
    }
}
