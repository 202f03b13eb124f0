//! Accesses out of bounds or misaligned.

use crate::rig::{Args, BYTES, Rig, THREADS, assert_fault, assert_output};
use twinops_device::thread::thread_idx_x;
use twinops_device::{Global, Shared, kernels};
use twinops_simulator::FaultKind::{Misaligned, OutOfBounds};

/// Copies through shared memory, with each of the three addresses moved by some bytes.
unsafe fn copy<const FROM: i32, const VIA: i32, const TO: i32>(args: &Args) {
    let thread = thread_idx_x();
    let staged = Shared::<u32>::base().add(thread).byte_add(VIA as u32);
    let word = args.input.add(thread).byte_offset(FROM).load();
    staged.store(word);
    args.output.add(thread).byte_offset(TO).store(staged.load());
}

unsafe fn load_null(_: &Args) {
    Global::<u32>::new(0).load();
}

unsafe fn load_at<T: Copy, const OFFSET: i32>(args: &Args) {
    args.input.byte_offset(OFFSET).cast::<T>().load();
}

unsafe fn load_unaligned_at<const OFFSET: i32>(args: &Args) {
    let [word] = args.input.cast::<u8>().byte_offset(OFFSET).load_unaligned();
    args.output.add(thread_idx_x()).store(word);
}

unsafe fn store_shared_pair_at<const OFFSET: u32>(_: &Args) {
    Shared::<u64>::base().byte_add(OFFSET).store(0);
}

kernels! {
    Args, threads = THREADS, resident = 1;
    correct = copy::<0, 0, 0>;
    reads_before_start = copy::<-4, 0, 0>;
    writes_past_end = copy::<0, 0, 4>;
    before_shared = copy::<0, -4, 0>;
    past_shared = copy::<0, 4, 0>;
    null = load_null;
    misaligned_word = load_at::<u32, 2>;
    misaligned_pack = load_at::<[u32; 4], 8>;
    aligned_pack = load_at::<[u32; 4], 16>;
    misaligned_shared = store_shared_pair_at::<4>;
    unaligned_inside = load_unaligned_at::<3>;
    unaligned_over_end = load_unaligned_at::<253>;
}

#[test]
fn accesses_in_bounds_and_aligned_pass() {
    assert_output(&correct, |thread| thread);
    assert_output(&unaligned_inside, |_| 1 << 8);
    assert_eq!(Rig::new(0).run(&aligned_pack, 1), Ok(()));
}

#[test]
fn global_out_of_bounds() {
    let before = ["block 0, thread 0 at", "reads 4 bytes at offset -4 of the 256-byte allocation"];
    assert_fault(&reads_before_start, 1, OutOfBounds, &before, &["byte_offset(FROM)"]);
    let past = ["block 0, thread 63 at", "writes 4 bytes at offset 256 of"];
    assert_fault(&writes_past_end, 1, OutOfBounds, &past, &["byte_offset(TO)"]);
    assert_fault(&unaligned_over_end, 1, OutOfBounds, &["offset 253"], &["load_unaligned"]);
    assert_fault(&null, 1, OutOfBounds, &["0x0, which is in no allocation"], &["new(0)"]);
}

#[test]
fn shared_out_of_bounds() {
    assert_fault(&before_shared, 1, OutOfBounds, &["thread 0 at"], &["staged.store"]);
    let past = ["thread 63 at", "offset 256 of the 256-byte shared memory"];
    assert_fault(&past_shared, 1, OutOfBounds, &past, &["staged.store"]);
}

#[test]
fn misaligned() {
    assert_fault(&misaligned_word, 1, Misaligned, &["not aligned to 4"], &["cast::<T>"]);
    assert_fault(&misaligned_pack, 1, Misaligned, &["not aligned to 16"], &["cast::<T>"]);
    assert_fault(&misaligned_shared, 1, Misaligned, &["not aligned to 8"], &["Shared::<u64>"]);
}

#[test]
fn freed_memory_is_out_of_bounds() {
    let mut rig = Rig::new(0);
    rig.simulator.free(rig.args.input.address());
    let fault = rig.run(&correct, 1).unwrap_err();
    assert_eq!(fault.kind, OutOfBounds);
    assert!(fault.to_string().contains("a freed allocation"), "{fault}");
}

#[test]
fn reuse_moves_the_bound() {
    let mut rig = Rig::new(0);
    for (bytes, expected) in [(0, Err(OutOfBounds)), (BYTES - 1, Err(OutOfBounds)), (BYTES, Ok(()))]
    {
        rig.simulator.reuse(rig.args.output.address(), bytes);
        assert_eq!(rig.run(&correct, 1).map_err(|fault| fault.kind), expected);
    }
}
