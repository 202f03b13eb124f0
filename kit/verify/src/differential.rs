//! Comparing a device with the CPU twins on random cases.

use crate::registry::{self, Entry};
use crate::run::run;
use crate::shrink::shrink;
use crate::{Case, Failure, Tally, draw};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use twinops::Device;

/// An endless list of random cases of twinops' own ops. In one version of twinops, a case depends
/// only on these fields and its index.
#[derive(Clone, Copy, Debug)]
pub struct RandomCases {
    /// Which list it is.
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
        self.case_of(registry::own_ops(), index)
    }

    /// Replays the cases with these indices on all cores, then shrinks and reports the first that
    /// failed. Results must agree within the op's [`Tolerance`](crate::Tolerance), and errors word
    /// for word.
    pub fn compare(
        &self,
        indices: Range<u64>,
        device: &Device,
        mut on_failure: impl FnMut(&Failure),
    ) -> Tally {
        self.compare_ops(registry::own_ops(), indices, device, Self::MOST_REPORTED, &mut on_failure)
    }

    pub(crate) fn case_of(&self, ops: &[Entry], index: u64) -> Case {
        let call = draw::call(ops, self.seed, index, self.most_elements);
        Case::answered(format!("seed{}/{index}/{}", self.seed, call.op.name()), call)
    }

    pub(crate) fn compare_ops(
        &self,
        ops: &[Entry],
        indices: Range<u64>,
        device: &Device,
        most_reported: usize,
        on_failure: &mut dyn FnMut(&Failure),
    ) -> Tally {
        let shared = Mutex::new((indices, Tally::default(), BTreeMap::new()));
        let lock = || shared.lock().expect("no thread panics with the lock held");
        let next_index = || lock().0.next();
        let work = || {
            while let Some(index) = next_index() {
                let verdict = self.case_of(ops, index).replay(device);
                let (_, tally, failures) = &mut *lock();
                *(if verdict.is_ok() { &mut tally.passed } else { &mut tally.failed }) += 1;
                failures.extend(verdict.err().map(|failure| (index, failure)));
                if failures.len() > most_reported {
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
            on_failure(&shrink(*failure, &|call| run(call, device)));
        }
        tally
    }
}
