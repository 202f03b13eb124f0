//! Comparing a device with the CPU twins on random cases.

use crate::call::{Call, Input, Op};
use crate::case::{Case, Failure, Outcome, Refusal};
use crate::compare::{Difference, Tolerance};
use crate::run::run;
use crate::shrink::shrink;
use crate::{Tally, random};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use twinops::{BinaryOp, Device};

/// An endless list of random cases. A case depends only on these fields and its index.
#[derive(Clone, Copy, Debug)]
pub struct RandomCases {
    pub seed: u64,
    /// About the most elements in an input. Most cases are far smaller.
    pub most_elements: usize,
}

impl RandomCases {
    /// The most failures that [`compare`](Self::compare) shrinks and reports. It counts the rest.
    pub const MOST_REPORTED: usize = 20;

    /// Up to four million elements, or a few thousand for the simulator.
    pub fn suiting(device: &Device, seed: u64) -> Self {
        Self { seed, most_elements: if device.to_string() == "sim" { 1 << 14 } else { 1 << 22 } }
    }

    /// A random call, with the answer that the twin gives for contiguous copies of its inputs.
    pub fn case(&self, index: u64) -> Case {
        let call = random::call(self.seed, index, self.most_elements);
        answered(format!("seed{}/{index}/{}", self.seed, call.op.name()), call)
    }

    /// Replays the cases with these indices on all cores, then shrinks and reports the first that
    /// failed. Results must agree bit for bit and errors word for word, except that a computed NaN
    /// matches any NaN, and that a sum of `n` float weights may be off by `(n - 1) * 2^-52` times
    /// the sum of their magnitudes.
    pub fn compare(
        &self,
        indices: Range<u64>,
        device: &Device,
        mut on_failure: impl FnMut(&Failure),
    ) -> Tally {
        let shared = Mutex::new((indices, Tally::default(), BTreeMap::new()));
        let lock = || shared.lock().expect("no thread panics with the lock held");
        let next_index = || lock().0.next();
        let work = || {
            while let Some(index) = next_index() {
                let verdict = self.case(index).replay(device);
                let (_, tally, failures) = &mut *lock();
                *(if verdict.is_ok() { &mut tally.passed } else { &mut tally.failed }) += 1;
                failures.extend(verdict.err().map(|failure| (index, failure)));
                if failures.len() > Self::MOST_REPORTED {
                    failures.pop_last();
                }
            }
        };
        // Not rayon's threads: one that waits within a twin would start another case, inside the
        // first one's `defer_checks`.
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(work);
            }
        });
        let (_, tally, failures) = std::mem::take(&mut *lock());
        for failure in failures.into_values() {
            on_failure(&shrink(*failure, |call| run(call, device)));
        }
        tally
    }
}

/// A case that expects what the twin gives.
pub(crate) fn answered(name: String, call: Call) -> Case {
    // No call gives this kind of error, so a twin that misbehaves fails the case on every device.
    let misbehaved = |Difference { account, .. }| -> Outcome {
        Err(Refusal { kind: "fault_in_the_twin".into(), message: Some(account) })
    };
    let expected = run(&call.plain(), &Device::cpu()).unwrap_or_else(misbehaved);
    let dtype = expected.as_ref().ok().map(|answer| answer.result.dtype);
    let is_copied = |y: &Input| !y.number && Some(y.array.dtype) == dtype;
    let tolerance = Tolerance {
        exact_nans: matches!(call.op, Op::Broadcast(BinaryOp::Copy)) && is_copied(&call.inputs[1]),
        any_sum_order: call.inputs.get(2).is_some_and(|weights| weights.array.dtype.is_float()),
        ..Tolerance::default()
    };
    Case { name, source: "the CPU twin".into(), call, expected, tolerance }
}
