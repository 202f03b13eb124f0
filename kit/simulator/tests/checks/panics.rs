//! Kernels that panic, and what is left afterwards.

use crate::rig::{Args, Rig, THREADS, assert_fault, assert_output};
use std::backtrace::Backtrace;
use twinops_device::kernels;
use twinops_device::thread::{sync_threads, thread_idx_x};
use twinops_simulator::FaultKind::{OutOfBounds, Panic};

/// The barriers leave other threads in mid-kernel when one fails.
unsafe fn add<const ADDEND: u32>(args: &Args) {
    let word = args.input.add(thread_idx_x()).load();
    sync_threads();
    let sum = word.strict_add(ADDEND);
    sync_threads();
    args.output.add(thread_idx_x()).store(sum);
}

unsafe fn look_up(args: &Args) {
    let word = [1; THREADS as usize - 1][thread_idx_x() as usize];
    args.output.add(thread_idx_x()).store(word);
}

unsafe fn trace_stack(args: &Args) {
    let found =
        thread_idx_x() == 0 && Backtrace::force_capture().to_string().contains("trace_stack");
    args.output.add(thread_idx_x()).store(found.into());
}

kernels! {
    Args, threads = THREADS, resident = 1;
    just_fits = add::<{ u32::MAX - 63 }>;
    overflows = add::<{ u32::MAX - 62 }>;
    indexes_past_table = look_up;
    traces = trace_stack;
}

#[test]
fn a_panic_gives_its_message_and_line() {
    assert_output(&just_fits, |thread| u32::MAX - 63 + thread);
    let phrases = ["block 0, thread 63 at", "attempt to add with overflow"];
    assert_fault(&overflows, 1, Panic, &phrases, &["strict_add"]);
    let phrases = ["thread 63 at", "the len is 63 but the index is 63"];
    assert_fault(&indexes_past_table, 1, Panic, &phrases, &["let word = [1;"]);
}

#[test]
fn the_simulator_works_after_a_fault() {
    let mut rig = Rig::new(0);
    let input = rig.args.input;
    assert_eq!(rig.run(&overflows, 1).unwrap_err().kind, Panic);
    rig.args.input = input.add(1u32);
    assert_eq!(rig.run(&just_fits, 1).unwrap_err().kind, OutOfBounds);
    rig.args.input = input;
    rig.run(&just_fits, 1).unwrap();
    assert_eq!(rig.read(rig.args.output).unwrap(), (u32::MAX - 63..=u32::MAX).collect::<Vec<_>>());
}

#[test]
fn a_kernel_has_stack_enough_for_a_backtrace() {
    assert_output(&traces, |thread| (thread == 0).into());
}
