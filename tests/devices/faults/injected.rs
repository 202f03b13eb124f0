//! Each call that an op makes of the driver takes a turn at failing.

use super::{Job, expected, jobs};
use crate::every_op::{Value, inputs};
use crate::support::{assert_refused, assert_works, look_up};
use crate::target::Verdict;
use libtest_mimic::Trial;
use std::fmt::Debug;
use twinops::{Device, Probe, Result, SimulatorOptions, Tensor};

const SHAPE: [usize; 2] = [9, 6];

pub fn trials() -> Vec<Trial> {
    let of_job = |(name, job): (&str, Job)| {
        let name = format!("faults::any_call_may_fail_in::{}", name.replace(' ', "_"));
        Trial::test(name, move || any_call_may_fail_in(job))
    };
    let bad_data =
        Trial::test("faults::a_failure_never_hides_bad_data", a_failure_never_hides_bad_data);
    jobs().into_iter().map(of_job).chain([bad_data]).collect()
}

/// Runs some work under a failure.
pub struct Fault<'a> {
    probe: &'a Probe,
    calls: std::ops::Range<usize>,
    for_lack_of_memory: bool,
    was_reached: bool,
}

impl Fault<'_> {
    pub fn during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.probe.fail(self.calls.clone(), self.for_lack_of_memory);
        let result = work();
        self.was_reached = self.probe.calls() > self.calls.start;
        self.probe.fail(0..0, false);
        result
    }

    #[track_caller]
    pub fn assert_explains(&self, result: Result<impl Debug>) {
        match self.for_lack_of_memory {
            true => assert_refused(result, "out_of_memory", "out of memory on"),
            false => assert_refused(result, "driver", "failed: a test asked for it"),
        }
    }
}

/// Gives `test` a new device for each call and each way to fail: once, from then on, and for lack of
/// memory from then on. The device must work afterwards, and hold no more than one that never failed.
pub fn for_each_fault(test: impl Fn(&Device, &mut Fault<'_>) -> Verdict) -> Verdict {
    for (len, for_lack_of_memory) in [(1, false), (1 << 30, false), (1 << 30, true)] {
        let mut held = Vec::new();
        for first in 0.. {
            let probe = &Probe::default();
            let device = Device::probed_simulator(SimulatorOptions::tiny(), probe)?;
            let mut fault =
                Fault { probe, calls: first..first + len, for_lack_of_memory, was_reached: false };
            test(&device, &mut fault)?;
            assert_works(&device)?;
            device.release_memory();
            held.push(probe.held());
            drop(device);
            assert_eq!(probe.held(), 0, "a leak when calls {:?} fail", fault.calls);
            if !fault.was_reached {
                break;
            }
        }
        assert!(held.len() > 1 && held.iter().all(|count| *count == held[0]), "{held:?}");
    }
    Ok(())
}

fn any_call_may_fail_in(job: Job) -> Verdict {
    let expected = expected(job, SHAPE)?;
    for_each_fault(|device, fault| {
        let [x, y] = inputs(device, SHAPE)?;
        match fault.during(|| Value::of(&job(&x, &y)?)) {
            Ok(value) => assert!(value == expected, "a wrong result when {:?} fail", fault.calls),
            failure => fault.assert_explains(failure),
        }
        assert!(Value::of(&job(&x, &y)?)? == expected, "a wrong result after {:?}", fault.calls);
        Ok(())
    })
}

/// An alarm that could not be read or cleared must not go off in a later call either.
fn a_failure_never_hides_bad_data() -> Verdict {
    for_each_fault(|device, fault| {
        let result = fault.during(|| look_up(device, 3));
        if !result.as_ref().is_err_and(|error| error.kind() == "index_out_of_bounds") {
            fault.assert_explains(result);
        }
        assert_refused(look_up(device, 4), "index_out_of_bounds", "index 4");
        Ok(())
    })
}

/// After an update, all of the batch is counted, or none, or the counts are refused.
pub fn assert_whole(update: Result<()>, counts: Result<Tensor>, len: usize) -> Verdict {
    match counts {
        Ok(counts) => {
            let counted: i64 = counts.to_vec::<i64>()?.iter().sum();
            assert_eq!(counted, if update.is_ok() { len as i64 } else { 0 });
        }
        refusal => {
            assert!(update.is_err());
            assert_refused(refusal, "invalid_argument", "incomplete; reset it");
        }
    }
    Ok(())
}
