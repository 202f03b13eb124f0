//! Static shared arrays.

use crate::rig::{Args, THREADS, assert_fault, assert_output};
use twinops_device::thread::{block_idx_x, sync_threads, thread_idx_x};
use twinops_device::{Shared, kernels, shared, shared_array};
use twinops_simulator::FaultKind::{InvalidLaunch, OutOfBounds, Panic, Race, Unwritten};

/// Each thread reads both arrays and the dynamic memory `SHIFT` places on from the one opposite.
unsafe fn mirror<const SHIFT: u32>(args: &Args) {
    let (index, arrays) = (thread_idx_x(), [shared![u32; 64], shared![u32; 64], Shared::base()]);
    for (array, scale) in arrays.into_iter().zip([1, 100, 10_000]) {
        array.add(index).store(index * scale);
    }
    sync_threads();
    args.output.add(index).store(arrays.iter().map(|it| it.add(63 - index + SHIFT).load()).sum());
}

unsafe fn write_one_place(_: &Args) {
    shared![u8; 1].store(1);
}

unsafe fn write_in_first_block(_: &Args) {
    let place = shared![u32; 64].add(thread_idx_x());
    if block_idx_x() == 0 {
        place.store(1);
    }
    place.load();
}

unsafe fn declare_too_much(_: &Args) {
    _ = (shared![u8; (48 << 10) - 16], shared![u8; 1]);
}

unsafe fn take_pointer(_: &Args) {
    _ = shared_array![u32; 64];
}

kernels! {
    Args, threads = THREADS, resident = 1;
    mirrors = mirror::<0>;
    overruns = mirror::<1>;
    collides = write_one_place;
    relies_on_another_block = write_in_first_block;
    too_much = declare_too_much;
    raw = take_pointer;
}

#[test]
fn each_array_is_apart_from_the_others() {
    assert_output(&mirrors, |thread| (63 - thread) * 10_101);
    assert_fault(&overruns, 1, OutOfBounds, &["offset 256 of a 256-byte shared array"], &["SHIFT"]);
}

#[test]
fn arrays_are_checked_like_other_memory() {
    assert_fault(&collides, 1, Race, &["1-byte shared array"], &["store(1)"]);
    assert_fault(&relies_on_another_block, 2, Unwritten, &["block 1"], &["place.load()"]);
}

#[test]
fn what_a_card_or_the_checks_cannot_take_is_refused() {
    assert_fault(&too_much, 1, InvalidLaunch, &["49152 bytes of static shared memory"], &[]);
    assert_fault(&raw, 1, Panic, &["cannot check a raw pointer"], &["shared_array!"]);
}
