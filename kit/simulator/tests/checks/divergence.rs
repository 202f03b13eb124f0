//! Barriers and warp exchanges that not all threads reach.

use crate::rig::{Args, THREADS, assert_fault, assert_output};
use twinops_device::kernels;
use twinops_device::thread::{block_idx_x, sync_threads, thread_idx_x};
use twinops_device::warp::{WARP_SIZE, ballot, shuffle, shuffle_xor};
use twinops_simulator::FaultKind::{DivergentBarrier, DivergentExchange};

/// In block 1, the threads from `ACTIVE` on return early.
unsafe fn wait_if_below<const ACTIVE: u32>(args: &Args) {
    if block_idx_x() == 1 && thread_idx_x() >= ACTIVE {
        return;
    }
    sync_threads();
    if block_idx_x() == 0 {
        args.output.add(thread_idx_x()).store(1);
    }
}

unsafe fn wait_in_two_branches(_: &Args) {
    match thread_idx_x() / WARP_SIZE {
        0 => sync_threads(),
        1 => sync_threads(),
        _ => {}
    }
}

unsafe fn wait_in_uneven_loop(_: &Args) {
    for _ in (thread_idx_x()..THREADS + 1).step_by(THREADS as usize) {
        sync_threads();
    }
}

/// The first `ACTIVE` threads sum their warp's inputs, and then all wait if `WAITS`.
unsafe fn sum_warps<const ACTIVE: u32, const WAITS: bool>(args: &Args) {
    let mut sum = args.input.add(thread_idx_x()).load();
    if thread_idx_x() < ACTIVE {
        for bit in 0..WARP_SIZE.ilog2() {
            sum += shuffle_xor(sum, 1 << bit);
        }
    }
    if WAITS {
        sync_threads();
    }
    args.output.add(thread_idx_x()).store(sum);
}

unsafe fn vote(args: &Args) {
    args.output.add(thread_idx_x()).store(ballot(thread_idx_x().is_multiple_of(31)));
}

unsafe fn exchange_in_two_branches(_: &Args) {
    if thread_idx_x() == 40 {
        shuffle(1, 0);
    } else {
        shuffle(2, 0);
    }
}

kernels! {
    Args, threads = THREADS, resident = 1;
    last_thread_skips_barrier = wait_if_below::<63>;
    two_barriers = wait_in_two_branches;
    uneven_loop = wait_in_uneven_loop;
    all_warps_sum = sum_warps::<64, false>;
    first_warp_sums = sum_warps::<32, true>;
    last_lane_exits = sum_warps::<63, false>;
    last_lane_waits = sum_warps::<63, true>;
    votes = vote;
    two_exchanges = exchange_in_two_branches;
}

#[test]
fn a_barrier_that_all_reach_passes() {
    assert_output(&last_thread_skips_barrier, |_| 1);
}

#[test]
fn exchanges_give_each_warp_its_own_lanes() {
    assert_output(&all_warps_sum, |thread| if thread < 32 { 496 } else { 1520 });
    assert_output(&first_warp_sums, |thread| if thread < 32 { 496 } else { thread });
    assert_output(&votes, |thread| if thread < 32 { 1 << 31 | 1 } else { 1 << 30 });
}

#[test]
fn a_thread_that_exits_misses_the_barrier() {
    let exited = ["block 1, thread 63 has exited"];
    assert_fault(&last_thread_skips_barrier, 2, DivergentBarrier, &exited, &["sync_threads"]);
    assert_fault(&uneven_loop, 1, DivergentBarrier, &["thread 0 at"], &["sync_threads"]);
}

#[test]
fn threads_wait_at_different_barriers() {
    assert_fault(&two_barriers, 1, DivergentBarrier, &["instead"], &["0 => sync", "1 => sync"]);
}

#[test]
fn a_lane_misses_the_exchange() {
    let exited = ["block 0, thread 63 has exited"];
    assert_fault(&last_lane_exits, 1, DivergentExchange, &exited, &["shuffle_xor"]);
    let code = ["shuffle_xor", "sync_threads"];
    assert_fault(&last_lane_waits, 1, DivergentExchange, &["thread 63 at"], &code);
}

#[test]
fn lanes_wait_at_different_exchanges() {
    let code = ["shuffle(1, 0)", "shuffle(2, 0)"];
    assert_fault(&two_exchanges, 1, DivergentExchange, &["thread 40 at"], &code);
}
