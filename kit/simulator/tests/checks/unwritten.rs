//! Reads of memory that nothing has written.

use crate::rig::{Args, BYTES, Rig, SEEDS, THREADS, assert_fault, assert_output};
use twinops_device::thread::{block_idx_x, thread_idx_x};
use twinops_device::{Shared, kernels};
use twinops_simulator::FaultKind::Unwritten;

/// Writes the first `WRITTEN` bytes of a word, and reads all four.
unsafe fn read_back<const WRITTEN: u32>(args: &Args) {
    let word = args.output.add(thread_idx_x());
    for byte in 0..WRITTEN {
        word.cast::<u8>().add(byte).store(1);
    }
    word.store(word.load() + 1);
}

unsafe fn count_in_global<const CLEARS: bool>(args: &Args) {
    let counter = args.output.add(thread_idx_x());
    if CLEARS {
        counter.store(0);
    }
    counter.atomic_add(1);
}

/// Only the first `CLEARING` blocks clear their counters.
unsafe fn count_in_shared<const CLEARING: u32>(args: &Args) {
    let counter = Shared::<u32>::base().add(thread_idx_x());
    if block_idx_x() < CLEARING {
        counter.store(0);
    }
    counter.atomic_add(1);
    if block_idx_x() == 0 {
        args.output.add(thread_idx_x()).store(counter.load());
    }
}

unsafe fn read_half_written_pair(_: &Args) {
    if thread_idx_x() == 5 {
        Shared::<u32>::base().store(0);
        Shared::<u64>::base().load();
    }
}

unsafe fn skip_last_word(args: &Args) {
    if thread_idx_x() + 1 < THREADS {
        args.output.add(thread_idx_x()).store(0);
    }
}

kernels! {
    Args, threads = THREADS, resident = 1;
    whole_word = read_back::<4>;
    three_bytes = read_back::<3>;
    cleared_global = count_in_global::<true>;
    uncleared_global = count_in_global::<false>;
    first_block_clears = count_in_shared::<1>;
    half_written_pair = read_half_written_pair;
    short_output = skip_last_word;
}

#[test]
fn written_memory_can_be_read() {
    assert_output(&whole_word, |_| 0x0101_0102);
    assert_output(&cleared_global, |_| 1);
    assert_output(&first_block_clears, |_| 1);
}

#[test]
fn one_unwritten_byte_is_enough() {
    assert_fault(&three_bytes, 1, Unwritten, &["reads 4 bytes"], &["word.load()"]);
    let phrases = ["thread 5 at", "shared memory, and offset 4 was never written"];
    assert_fault(&half_written_pair, 1, Unwritten, &phrases, &["Shared::<u64>"]);
}

#[test]
fn an_atomic_reads() {
    assert_fault(&uncleared_global, 1, Unwritten, &["atomically"], &["counter.atomic_add"]);
}

#[test]
fn a_block_inherits_no_shared_memory() {
    assert_fault(&first_block_clears, 2, Unwritten, &["block 1,"], &["counter.atomic_add"]);
}

#[test]
fn the_host_cannot_read_an_incomplete_output() {
    for seed in SEEDS {
        let mut rig = Rig::new(seed);
        rig.run(&short_output, 1).unwrap();
        let fault = rig.read(rig.args.output).unwrap_err();
        assert_eq!((fault.kind, fault.kernel), (Unwritten, None));
        assert!(fault.to_string().ends_with("offset 252 was never written"), "{fault}");
    }
}

#[test]
fn reuse_forgets_what_was_written() {
    let mut rig = Rig::new(0);
    rig.simulator.fill_zero(rig.args.output.address(), BYTES).unwrap();
    rig.run(&uncleared_global, 1).unwrap();
    rig.simulator.reuse(rig.args.output.address(), BYTES);
    assert_eq!(rig.run(&uncleared_global, 1).unwrap_err().kind, Unwritten);
}
