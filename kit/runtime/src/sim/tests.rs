//! Each wait of the driver interface, left out and put in.

use super::*;
use crate::global;
use Stream::{Copies, Work};
use twinops_device::kernel::{Kernel, LaunchShape};
use twinops_device::{Global, kernels, thread};

/// A word for each lane of a warp.
const BYTES: usize = 128;

#[derive(Clone, Copy)]
pub struct Args([Global<u32>; 2]);

unsafe fn read_first(Args([words, _]): &Args) {
    // SAFETY: the simulator checks the access.
    unsafe { words.add(thread::index_1d()).load() };
}

unsafe fn set_both(Args(flags): &Args) {
    if let Some(flag) = flags.get(thread::index_1d() as usize) {
        // SAFETY: the simulator checks the access.
        unsafe { flag.store(1) };
    }
}

kernels! {
    Args, threads = 32, resident = 1;
    reader = read_first;
    raiser = set_both;
}

/// A driver with two runs of `BYTES` on the card, both written, one pinned, some flags and an event.
struct Rig {
    driver: Simulated,
    probe: Probe,
    buffer: usize,
    pinned: usize,
    flags: usize,
    event: Event,
}

#[derive(Clone, Copy, Debug)]
enum Call {
    /// From the pinned buffer to this offset of the card's.
    Send(Stream, usize),
    Refill,
    /// A kernel reads the first `BYTES`.
    Read,
    /// A kernel sets flags 0 and 2.
    Raise,
    TakeFlag(usize),
    Upload,
    Download,
    Clear,
    Reuse,
    FreeAnother,
    Record(Stream),
    Hold(Stream),
    WaitForEvent,
    Wait,
    FailedWait,
}
use Call::*;

impl Rig {
    fn new() -> Result<Self> {
        let probe = Probe::default();
        let driver = Simulated::new(Limits::H100, 0, Some(probe.clone()));
        let buffer = driver.allocate(2 * BYTES)?.unwrap();
        // SAFETY: the buffer is new and that large.
        unsafe { driver.upload(buffer, &[0; 2 * BYTES]) }?;
        let (pinned, flags) = (driver.allocate_pinned(BYTES)?.unwrap(), driver.allocate_flags(3)?);
        Ok(Self { event: driver.create_event()?, driver, probe, buffer, pinned, flags })
    }

    fn launch(&self, kernel: &'static Kernel<Args>, addresses: [usize; 2]) -> Result<()> {
        let shape = LaunchShape { blocks: 1, threads: 32, shared_bytes: 0 };
        let args = Args(addresses.map(global));
        // SAFETY: these are the kernel's arguments, and the simulator checks its accesses.
        unsafe { self.driver.launch(&kernel.entry, shape.into(), crate::driver::arguments(&args)) }
    }

    fn call(&self, call: Call) -> Result<()> {
        let &Self { ref driver, buffer, pinned, flags, event, .. } = self;
        // SAFETY: the memory and the event are this driver's. It runs each call at once, so a missing
        // wait is only reported.
        unsafe {
            match call {
                Send(stream, offset) => {
                    driver.upload_pinned(stream, buffer + offset, pinned, BYTES)
                }
                Refill => driver.will_write_pinned(pinned, BYTES),
                Read => self.launch(&reader, [buffer; 2]),
                Raise => self.launch(&raiser, [flags, flags + 16]),
                TakeFlag(index) => driver.take_flag(flags + 8 * index).map(drop),
                Upload => driver.upload(buffer, &[0; BYTES]),
                Download => driver.download(&mut [0; BYTES], buffer),
                Clear => driver.fill_zero(buffer, BYTES),
                Reuse => {
                    driver.reuse(buffer, BYTES);
                    Ok(())
                }
                FreeAnother => driver.allocate(1).map(|address| driver.free(address.unwrap())),
                Record(stream) => driver.record(stream, event),
                Hold(stream) => driver.hold_until(stream, event),
                WaitForEvent => driver.wait_for(event),
                Wait => driver.wait(),
                FailedWait => {
                    self.probe.fail(0..1, false);
                    driver.wait().unwrap_err();
                    Ok(())
                }
            }
        }
    }
}

fn run(calls: &[Call]) -> Result<()> {
    let rig = Rig::new()?;
    calls.iter().try_for_each(|&call| rig.call(call))
}

/// Asserts that the last call, and no other, is a race, whose report has these phrases in order.
#[track_caller]
fn assert_race(calls: &[Call], phrases: &[&str]) {
    assert_eq!(run(&calls[..calls.len() - 1]), Ok(()), "{calls:?}");
    let report = run(calls).expect_err(&format!("{calls:?}")).to_string();
    let mut rest = report.strip_prefix("the simulation failed: stream race: ").expect(&report);
    for phrase in phrases {
        rest = rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?} in: {report}")).1;
    }
}

/// Asserts that the calls pass, but race without any one of those between the first and the last.
#[track_caller]
fn assert_each_is_needed(calls: &[Call], phrases: &[&str]) {
    assert_eq!(run(calls), Ok(()));
    for left_out in 1..calls.len() - 1 {
        assert_race(&[&calls[..left_out], &calls[left_out + 1..]].concat(), phrases);
    }
}

#[test]
fn a_copy_must_wait_for_the_kernel_that_reads_its_target() {
    assert_each_is_needed(
        &[Read, Record(Work), Hold(Copies), Send(Copies, 0)],
        &["a copy on the copy stream writes", "kernel reader at", file!(), "work stream reads"],
    );
}

#[test]
fn a_kernel_must_wait_for_the_copy_that_it_reads() {
    assert_each_is_needed(
        &[Send(Copies, 0), Record(Copies), Hold(Work), Read],
        &["kernel reader at", "reads", "256-byte allocation", "a copy on the copy stream writes"],
    );
}

#[test]
fn the_host_must_wait_before_it_refills_a_pinned_buffer() {
    for (stream, rival) in [(Work, "work stream reads"), (Copies, "copy stream reads")] {
        assert_each_is_needed(
            &[Send(stream, 0), Record(stream), WaitForEvent, Refill],
            &["the host writes 128 bytes", "pinned memory", rival],
        );
    }
}

#[test]
fn the_host_must_wait_before_it_reads_a_flag() {
    assert_each_is_needed(
        &[Raise, Wait, TakeFlag(2)],
        &["the host reads 4 bytes at offset 16", "kernel raiser at", "writes"],
    );
    assert_race(&[Raise, FailedWait, TakeFlag(0)], &["the host reads"]);
}

#[test]
fn clears_and_plain_copies_must_wait_for_the_copy_stream() {
    let calls = [(Clear, "a clear"), (Upload, "stream writes"), (Download, "stream reads")];
    for (call, phrase) in calls {
        assert_each_is_needed(
            &[Send(Copies, 0), Record(Copies), Hold(Work), call],
            &[phrase, "a copy on the copy stream writes"],
        );
    }
}

#[test]
fn an_event_covers_only_what_came_before_it_and_a_hold_only_its_last_record() {
    assert_race(&[Record(Copies), Send(Copies, 0), Hold(Work), Read], &["kernel reader"]);
    assert_race(&[Send(Copies, 0), Hold(Work), Record(Copies), Read], &["kernel reader"]);
    assert_race(&[Send(Copies, 0), Record(Work), WaitForEvent, Refill], &["the host"]);
}

#[test]
fn order_carries_through_the_host_and_through_another_stream() {
    assert_each_is_needed(&[Read, Wait, Send(Copies, 0)], &["kernel reader"]);
    assert_each_is_needed(&[Send(Copies, 0), Record(Copies), WaitForEvent, Read], &["reader"]);
    assert_each_is_needed(&[Send(Copies, 0), Record(Copies), Hold(Work), Wait, Refill], &["host"]);
}

#[test]
fn calls_that_wait_on_a_card_count_as_waits() {
    for call in [Upload, Download, FreeAnother] {
        assert_each_is_needed(&[Raise, call, TakeFlag(0)], &["kernel raiser"]);
    }
    assert_each_is_needed(&[Send(Copies, 0), FreeAnother, Refill], &["pinned memory"]);
}

#[test]
fn a_reused_buffer_is_free_only_in_the_order_of_the_work_stream() {
    assert_eq!(run(&[Read, Reuse, Send(Work, 0)]), Ok(()));
    assert_race(&[Read, Reuse, Send(Copies, 0)], &["copy stream writes", "kernel reader"]);
}

#[test]
fn only_a_write_to_the_same_bytes_races() {
    assert_eq!(run(&[Read, Send(Copies, BYTES), Read, Send(Work, 0)]), Ok(()));
    assert_eq!(run(&[Raise, TakeFlag(1)]), Ok(()));
    assert_race(&[Read, Send(Copies, BYTES - 1)], &["writes 1 bytes at offset 127"]);
}
