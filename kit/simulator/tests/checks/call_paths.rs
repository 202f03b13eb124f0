//! Barriers and exchanges that are one source line, but are reached by different calls.

use crate::rig::{Args, THREADS, assert_fault, assert_output};
use twinops_device::thread::{device_fence, sync_threads, thread_idx_x};
use twinops_device::{block, kernels, reduce, warp};
use twinops_simulator::FaultKind::{DivergentBarrier, DivergentExchange};

#[inline(never)]
unsafe fn wait() {
    sync_threads();
}

#[inline(always)]
unsafe fn inlined_wait() {
    wait();
}

unsafe fn vote() -> u32 {
    warp::ballot(true)
}

/// Even and odd threads each make their call amid other work, or the optimiser would merge the two.
macro_rules! in_branches {
    ($even:expr, $odd:expr) => {
        if thread_idx_x() % 2 == 0 {
            device_fence();
            let result = $even;
            device_fence();
            result
        } else {
            thread_idx_x();
            let result = $odd;
            thread_idx_x();
            result
        }
    };
}

unsafe fn wait_in_branches(_: &Args) {
    in_branches!(
        inlined_wait(), // even
        inlined_wait()  // odd
    );
}

unsafe fn vote_in_branches(_: &Args) {
    in_branches!(
        vote(), // even
        vote()  // odd
    );
}

unsafe fn reduce_in_branches(_: &Args) {
    match thread_idx_x() / 32 {
        0 => block::reduce(1, u32::max),
        _ => block::reduce(2, u32::max),
    };
}

unsafe fn reduce_words_in_branches(_: &Args) {
    match thread_idx_x() / 32 {
        0 => reduce::block(1, u64::max),
        _ => reduce::block(2, u64::max),
    };
}

/// Stands in for a compiler that copies a call: both branches have one place in the source.
macro_rules! copied {
    ($call:expr) => {
        in_branches!($call, $call)
    };
}

unsafe fn wait_in_copies(args: &Args) {
    copied!(inlined_wait());
    args.output.add(thread_idx_x()).store(copied!(vote()));
}

kernels! {
    Args, threads = THREADS, resident = 1;
    two_waits = wait_in_branches;
    two_votes = vote_in_branches;
    two_reductions = reduce_in_branches;
    two_word_reductions = reduce_words_in_branches;
    copies = wait_in_copies;
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs line tables")]
fn two_calls_of_one_helper_diverge() {
    assert_fault(&two_waits, 1, DivergentBarrier, &["by way of"], &["// even", "// odd"]);
    assert_fault(&two_votes, 1, DivergentExchange, &["by way of"], &["// even", "// odd"]);
}

#[test]
fn two_block_reductions_diverge() {
    assert_fault(&two_reductions, 1, DivergentBarrier, &[], &["reduce(1", "reduce(2"]);
    assert_fault(&two_word_reductions, 1, DivergentBarrier, &[], &["block(1", "block(2"]);
}

#[test]
fn copies_of_one_call_do_not_diverge() {
    assert_output(&copies, |_| u32::MAX);
}
