//! Exchanges and barriers among some of a warp's lanes.

use crate::rig::{Args, THREADS, assert_fault, assert_output};
use twinops_device::kernels;
use twinops_device::thread::thread_idx_x;
use twinops_device::warp::{lane_id, sync_warp, warp_shuffle_xor, warp_vote_any};
use twinops_simulator::FaultKind::{DivergentExchange, Panic, Race};

fn pair(distance: u32) -> u32 {
    1 << lane_id() | 1 << (lane_id() ^ distance)
}

/// Pairs run ahead of each other, and each lane has a new partner at each step.
unsafe fn sum_in_pairs(args: &Args) {
    let mut sum = thread_idx_x();
    for distance in [1, 2, 4, 8, 16] {
        sum += warp_shuffle_xor(pair(distance), sum, distance, 32).0;
    }
    args.output.add(thread_idx_x()).store(sum);
}

/// Overwrites the word of the thread `FROM` away, after waiting for those 1 and then 2 away.
unsafe fn pass_on<const FROM: u32>(args: &Args) {
    args.output.add(thread_idx_x()).store(0);
    sync_warp(pair(1));
    sync_warp(pair(2));
    args.output.add(thread_idx_x() ^ FROM).store(thread_idx_x());
}

unsafe fn write_after_waiting(args: &Args) {
    sync_warp(u32::MAX);
    args.output.add(thread_idx_x() / 2).store(1);
}

unsafe fn vote<const EVEN: u32, const ODD: u32>(_: &Args) {
    if lane_id() < 2 {
        warp_vote_any([EVEN, ODD][lane_id() as usize], true);
    }
}

unsafe fn shuffle_in_threes(_: &Args) {
    warp_shuffle_xor(u32::MAX, 0u32, 1, 3);
}

kernels! {
    Args, threads = THREADS, resident = 1;
    pairs = sum_in_pairs;
    through_a_partner = pass_on::<3>;
    from_a_stranger = pass_on::<4>;
    from_another_warp = pass_on::<32>;
    after_the_barrier = write_after_waiting;
    leaves_itself_out = vote::<0b01, 0b01>;
    masks_differ = vote::<0b011, 0b111>;
    waits_for_a_third = vote::<0b111, 0b111>;
    bad_width = shuffle_in_threes;
}

#[test]
fn exchanges_with_different_masks_go_on_side_by_side() {
    assert_output(&pairs, |thread| if thread < 32 { 496 } else { 1520 });
}

#[test]
fn a_warps_barrier_orders_its_own_lanes_and_no_others() {
    assert_output(&through_a_partner, |thread| thread ^ 3);
    assert_fault(&from_a_stranger, 1, Race, &[], &["^ FROM"]);
    assert_fault(&from_another_warp, 1, Race, &[], &["^ FROM"]);
    assert_fault(&after_the_barrier, 1, Race, &[], &["/ 2"]);
}

#[test]
fn a_wrong_mask_or_width_is_reported() {
    let code = ["warp_vote_any"];
    assert_fault(&leaves_itself_out, 1, DivergentExchange, &["lane 1, which its mask"], &code);
    assert_fault(&masks_differ, 1, DivergentExchange, &["with the mask"], &code);
    assert_fault(&waits_for_a_third, 1, DivergentExchange, &["thread 2 has exited"], &code);
    assert_fault(&bad_width, 1, Panic, &["power of two"], &["1, 3)"]);
}
