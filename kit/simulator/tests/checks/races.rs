//! Races in shared and in global memory.

use crate::rig::{Args, Rig, SEEDS, THREADS, assert_fault, assert_output};
use twinops_device::thread::{block_idx_x, index_1d, sync_threads, thread_idx_x};
use twinops_device::{Shared, kernels, warp};
use twinops_simulator::FaultKind::Race;

const BARRIER: u8 = 0;
const NOTHING: u8 = 1;
const SHUFFLE: u8 = 2;

unsafe fn wait<const HOW: u8>() {
    match HOW {
        BARRIER => sync_threads(),
        SHUFFLE => _ = warp::shuffle(0, 0),
        _ => {}
    }
}

/// Neighbours swap words through shared memory, which is then overwritten.
unsafe fn swap<const AFTER_WRITE: u8, const AFTER_READ: u8>(args: &Args) {
    let (tile, thread) = (Shared::<u32>::base(), thread_idx_x());
    tile.add(thread).store(0);
    sync_threads();
    tile.add(thread).store(thread);
    wait::<AFTER_WRITE>();
    let word = tile.add(thread ^ 1).load();
    wait::<AFTER_READ>();
    tile.add(thread).store(word);
    args.output.add(thread).store(word);
}

unsafe fn count_in_shared<const ATOMIC: bool, const BEFORE_READ: u8>(args: &Args) {
    let total = Shared::<u32>::base();
    if thread_idx_x() == 0 {
        total.store(0);
    }
    sync_threads();
    if ATOMIC {
        total.atomic_add(1);
    } else {
        total.store(total.load() + 1);
    }
    wait::<BEFORE_READ>();
    args.output.add(thread_idx_x()).store(total.load());
}

/// One thread of each block adds to the first input word. Barriers do not order blocks.
unsafe fn count_blocks<const ATOMIC: bool>(args: &Args) {
    sync_threads();
    if thread_idx_x() == 7 {
        if ATOMIC {
            args.input.atomic_add(1);
        } else {
            args.input.store(args.input.load() + 1);
        }
    }
    sync_threads();
}

unsafe fn reverse_in_place<const AFTER_READ: u8>(args: &Args) {
    let thread = thread_idx_x();
    let word = args.input.add(THREADS - 1 - thread).load();
    wait::<AFTER_READ>();
    args.input.add(thread).store(word);
}

/// Each thread writes its own byte, and with `STRAY` one also writes a byte of another block.
unsafe fn write_bytes<const STRAY: bool>(args: &Args) {
    let bytes = args.output.cast::<u8>();
    bytes.add(index_1d()).store(1);
    if STRAY && (block_idx_x(), thread_idx_x()) == (3, 9) {
        bytes.add(THREADS + 2).store(2);
    }
}

kernels! {
    Args, threads = THREADS, resident = 1;
    swap_correctly = swap::<BARRIER, BARRIER>;
    reads_too_soon = swap::<NOTHING, BARRIER>;
    overwrites_too_soon = swap::<BARRIER, NOTHING>;
    trusts_a_shuffle = swap::<SHUFFLE, BARRIER>;
    atomic_shared_count = count_in_shared::<true, BARRIER>;
    plain_shared_count = count_in_shared::<false, BARRIER>;
    reads_count_too_soon = count_in_shared::<true, NOTHING>;
    atomic_block_count = count_blocks::<true>;
    plain_block_count = count_blocks::<false>;
    reverse_correctly = reverse_in_place::<BARRIER>;
    reverse_without_barrier = reverse_in_place::<NOTHING>;
    neighbouring_bytes = write_bytes::<false>;
    stray_byte = write_bytes::<true>;
}

#[test]
fn barriers_and_atomics_order_shared_memory() {
    assert_output(&swap_correctly, |thread| thread ^ 1);
    assert_output(&atomic_shared_count, |_| THREADS);
}

#[test]
fn a_dropped_barrier_races() {
    let phrases = ["shared memory", "reads", "writes"];
    assert_fault(&reads_too_soon, 1, Race, &phrases, &["store(thread)", "thread ^ 1"]);
    assert_fault(&overwrites_too_soon, 1, Race, &phrases, &["store(word)", "thread ^ 1"]);
    assert_fault(&reads_count_too_soon, 1, Race, &[], &["total.atomic_add", "total.load()"]);
}

#[test]
fn a_shuffle_orders_no_memory() {
    assert_fault(&trusts_a_shuffle, 1, Race, &[], &["store(thread)", "thread ^ 1"]);
}

#[test]
fn a_plain_add_for_an_atomic_races() {
    assert_fault(&plain_shared_count, 1, Race, &[], &["total.load() + 1"]);
    let parties = ["block 0, thread 7 at", "block 1, thread 7 at"];
    assert_fault(&plain_block_count, 2, Race, &parties, &["input.load() + 1"]);
}

#[test]
fn atomics_of_many_blocks_add_up() {
    for seed in SEEDS {
        let mut rig = Rig::new(seed);
        rig.run(&atomic_block_count, 9).unwrap();
        assert_eq!(rig.read(rig.args.input).unwrap()[0], 9);
    }
}

#[test]
fn a_barrier_orders_global_memory_within_a_block() {
    let mut rig = Rig::new(0);
    rig.run(&reverse_correctly, 1).unwrap();
    assert_eq!(rig.read(rig.args.input).unwrap(), (0..THREADS).rev().collect::<Vec<_>>());
    let code = ["THREADS - 1 - thread", "store(word)"];
    assert_fault(&reverse_without_barrier, 1, Race, &["allocation"], &code);
}

#[test]
fn launches_are_ordered() {
    let mut rig = Rig::new(0);
    rig.run(&reverse_correctly, 1).unwrap();
    rig.run(&reverse_correctly, 1).unwrap();
    assert_eq!(rig.read(rig.args.input).unwrap(), (0..THREADS).collect::<Vec<_>>());
}

#[test]
fn races_are_exact_to_the_byte() {
    let mut rig = Rig::new(0);
    rig.run(&neighbouring_bytes, 4).unwrap();
    assert_eq!(rig.read(rig.args.output).unwrap(), [0x0101_0101; THREADS as usize]);
    let parties = ["block 3, thread 9 at", "block 1, thread 2 at", "offset 66 of"];
    assert_fault(&stray_byte, 4, Race, &parties, &["store(1)", "store(2)"]);
}
