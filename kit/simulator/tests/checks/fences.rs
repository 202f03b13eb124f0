//! Data that passes between threads by fences and a flag.

use crate::rig::{Args, Rig, SEEDS, THREADS, assert_fault, assert_output};
use twinops_device::kernels;
use twinops_device::thread::{block_idx_x, device_fence, nanosleep, thread_idx_x};
use twinops_simulator::FaultKind::Race;

/// Thread 0 of each of two blocks writes a word, and the later one adds the other's to its own.
unsafe fn hand_over<const RELEASES: bool, const ACQUIRES: bool, const IS_LATE: bool>(args: &Args) {
    if thread_idx_x() != 0 {
        return;
    }
    let [own, other] = [0, 1].map(|flip| args.input.add(1 + (block_idx_x() ^ flip)));
    own.store(10);
    if RELEASES {
        device_fence();
    }
    if IS_LATE {
        own.store(20);
    }
    if args.input.fetch_add(1) == 1 {
        if ACQUIRES {
            device_fence();
        }
        own.store(10 + other.load());
    }
}

/// Each thread waits for its turn, and then adds one to what the thread before wrote.
unsafe fn take_turns(args: &Args) {
    let index = thread_idx_x();
    while args.input.fetch_or(0) != index {
        nanosleep(10);
    }
    device_fence();
    let before = index.checked_sub(1).map_or(100, |before| args.output.add(before).load());
    args.output.add(index).store(before + 1);
    device_fence();
    args.input.atomic_add(1);
}

kernels! {
    Args, threads = THREADS, resident = 1;
    both_fences = hand_over::<true, true, false>;
    no_release = hand_over::<false, true, false>;
    no_acquire = hand_over::<true, false, false>;
    written_after_the_fence = hand_over::<true, true, true>;
    turns = take_turns;
}

#[test]
fn a_pair_of_fences_orders_two_blocks() {
    for seed in SEEDS {
        let mut rig = Rig::new(seed);
        rig.run(&both_fences, 2).unwrap();
        let words = rig.read(rig.args.input).unwrap();
        assert_eq!([words[0], words[1] + words[2]], [2, 30]);
    }
}

#[test]
fn a_pair_of_fences_orders_two_threads() {
    assert_output(&turns, |thread| 101 + thread);
}

#[test]
fn a_missing_or_early_fence_is_a_race() {
    assert_fault(&no_release, 2, Race, &[], &["own.store(10)", "other.load()"]);
    assert_fault(&no_acquire, 2, Race, &[], &["own.store(10)", "other.load()"]);
    assert_fault(&written_after_the_fence, 2, Race, &[], &["own.store(20)", "other.load()"]);
}
