//! A forked child, as a data loader's worker is, has working twins and no GPU.

use super::{expected, jobs, ten_bins};
use crate::every_op::inputs;
use crate::support::{assert_refused, assert_works};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use twinops::{
    ConfusionAccumulator, DType, Device, HistogramAccumulator, HistogramOptions, histogram,
};

pub fn trials() -> Vec<Trial> {
    let mut trials = on_each(&[Target::Tiny, Target::Gpu], "faults", named![a_child_has_no_gpu]);
    trials.push(Trial::test("faults::a_child_has_working_twins", a_child_has_working_twins));
    trials
}

/// Passes if `child` does, in a fork. A child that hangs is ended by an alarm.
fn in_a_fork(child: impl FnOnce() -> Verdict) -> Verdict {
    const PATIENCE_SECONDS: u32 = 120;
    let mut status = 0;
    // SAFETY: the C library keeps its allocator usable in a child, which never returns from here.
    unsafe {
        let id = libc::fork();
        if id == 0 {
            libc::alarm(PATIENCE_SECONDS);
            let verdict = catch_unwind(AssertUnwindSafe(|| child().unwrap()));
            libc::_exit(verdict.is_err().into());
        }
        assert!(id > 0 && libc::waitpid(id, &mut status, 0) == id);
    }
    if status == 0 { Ok(()) } else { Err(format!("the child ended with status {status}").into()) }
}

fn a_child_has_working_twins() -> Verdict {
    /// Enough for counting and broadcasting to use the thread pool.
    const SHAPE: [usize; 2] = [72, 2000];
    let many_bins = || {
        let [x, _] = inputs(&Device::cpu(), SHAPE)?;
        histogram(&x, HistogramOptions::new(1 << 20))?.counts.to_bytes()
    };
    let results =
        || jobs().into_iter().map(|(_, job)| expected(job, SHAPE)).collect::<Result<Vec<_>, _>>();
    let in_parent = (results()?, many_bins()?);
    in_a_fork(|| {
        assert!((results()?, many_bins()?) == in_parent);
        Ok(())
    })
}

/// Another thread keeps the device busy, so that some forks find its locks held.
pub fn a_child_has_no_gpu(device: &Device) -> Verdict {
    const WORDS: &str = "forked after its parent had used one";
    let fork_once = || {
        let [x, y] = inputs(device, [9, 6])?;
        let mut seen = HistogramAccumulator::new(device, DType::I32, ten_bins())?;
        let mut totals = ConfusionAccumulator::new(device, 6)?;
        totals.update(&x, &y)?;
        in_a_fork(move || {
            for (_, job) in jobs() {
                assert_refused(job(&x, &y), "no_device", WORDS);
            }
            assert_refused(x.to_vec::<i32>(), "no_device", WORDS);
            assert_refused(seen.update(&inputs(&Device::cpu(), [9, 6])?[0]), "no_device", WORDS);
            assert_refused(totals.counts(), "no_device", WORDS);
            assert_refused(device.synchronize(), "no_device", WORDS);
            if device.to_string().starts_with("cuda") {
                assert_refused(Device::cuda(0), "no_device", WORDS);
                assert!(Device::best().is_cpu());
            }
            device.release_memory();
            drop((x, y, seen, totals));
            assert_works(&Device::cpu())
        })
    };
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let [x, _] = inputs(device, [9, 6]).unwrap();
                histogram(&x, 3).unwrap();
            }
        });
        let verdict = catch_unwind(AssertUnwindSafe(|| (0..10).try_for_each(|_| fork_once())));
        is_done.store(true, Ordering::Relaxed);
        verdict.unwrap_or_else(|_| Err("the parent panicked".into()))
    })
}
