//! Memory over a long run, and when there is none left.

use super::opt_in;
use crate::every_op::{assert_all_match, forms, inputs};
use crate::support::{assert_refused, assert_works, look_up};
use crate::target::{Target, Verdict};
use crate::threads::on_threads;
use cudarc::driver::CudaContext;
use libtest_mimic::{Failed, Trial};
use twinops::{BinaryOp, DType, Device, SimulatorOptions, Tensor, broadcast, defer_checks};

pub fn trials() -> Vec<Trial> {
    const FULL: &str = "memory::a_full_card_recovers";
    let flat = |target| opt_in(target, "memory::a_million_calls_leave_it_flat", a_million_calls);
    let small_card = || Device::simulator(SimulatorOptions::tiny().memory(4 << 20));
    vec![
        flat(Target::Cpu),
        flat(Target::Gpu),
        opt_in(Target::Gpu, FULL, a_full_card_recovers),
        Trial::test(format!("rehearsal::{FULL}"), move || a_full_card_recovers(&small_card()?)),
    ]
}

fn a_full_card_recovers(device: &Device) -> Verdict {
    let ([x, y], mut ballast) = (inputs(device, [30, 30])?, Vec::new());
    let expected = forms().iter().map(|op| op.expected(&x, &y)).collect::<Result<Vec<_>, _>>()?;
    for bits in (9..40).rev() {
        ballast.extend(std::iter::from_fn(|| Tensor::zeros(device, DType::U8, &[1 << bits]).ok()));
    }
    let mut refusals = 0;
    for (op, expected) in forms().iter().zip(expected) {
        match op.value(&x, &y) {
            Ok(found) => assert!(found == expected, "{}", op.name),
            Err(error) if error.to_string().contains("out of memory") => refusals += 1,
            Err(error) => return Err(format!("{}: {error}", op.name).into()),
        }
    }
    assert!(refusals > 0);
    drop(ballast);
    assert_all_match(&x, &y)?;
    assert_works(device)
}

/// The process's resident bytes, and those in use on the card.
fn memory_in_use(device: &Device) -> Result<[usize; 2], Failed> {
    device.synchronize()?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    let kilobytes: usize = resident.trim_end_matches("kB").trim().parse()?;
    let (free, total) =
        if device.is_cpu() { (0, 0) } else { CudaContext::new(0)?.mem_get_info()? };
    Ok([kilobytes << 10, total - free])
}

fn a_million_calls(device: &Device) -> Verdict {
    /// The smallest leak on the heap, in one call of six, would be more.
    const SLACK_BYTES: usize = 4 << 20;
    const THREADS: usize = 8;
    const CALLS_PER_ROUND: usize = 100;

    let inputs = (1..=6).map(|n| inputs(device, [2 * n, 3 * n])).collect::<Result<Vec<_>, _>>()?;
    let round = |number: usize| {
        let [x, y] = &inputs[number % inputs.len()];
        let every_op = || forms().iter().try_for_each(|op| (op.call)(x, y).map(drop));
        if number.is_multiple_of(5) { every_op() } else { defer_checks(every_op) }?;
        assert_refused(look_up(device, 3), "index_out_of_bounds", "index 3");
        let mut sum = x.to_contiguous()?;
        for _ in forms().len() + 2..CALLS_PER_ROUND {
            sum = broadcast(BinaryOp::Add, &sum, y)?;
        }
        Ok(())
    };
    let make = |calls: usize| {
        on_threads(THREADS, |_| (0..calls / CALLS_PER_ROUND / THREADS).try_for_each(round))
    };
    make(100_000)?;
    let before = memory_in_use(device)?;
    make(900_000)?;
    let after = memory_in_use(device)?;
    let is_flat = before.iter().zip(after).all(|(before, after)| after <= before + SLACK_BYTES);
    assert!(is_flat, "host and device bytes went from {before:?} to {after:?}");
    Ok(())
}
