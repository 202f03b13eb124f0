//! A call and what must come of it.

use crate::call::Call;
use crate::compare::{Difference, compare};
use crate::run::run;
use crate::{Array, Tolerance, printable, variants};
use std::fmt;
use twinops::Device;

/// A call and its answer. It is displayed as one line of JSON, from which a case of twinops' own ops
/// can be parsed.
#[derive(Clone, Debug)]
pub struct Case {
    pub(crate) name: String,
    /// Where the answer comes from.
    pub(crate) source: String,
    pub(crate) call: Call,
    /// The op's first result, and any of the others.
    pub(crate) expected: Result<Vec<Expected>, Refusal>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expected {
    /// Its place among the op's results.
    pub index: usize,
    pub array: Array,
    pub tolerance: Tolerance,
}

/// All the results of a call, or its error.
pub(crate) type Outcome = Result<Vec<Array>, Refusal>;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub kind: String,
    pub message: Option<String>,
}

/// A case that a device got wrong. It is displayed as the case's name and what differs.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The case exactly as it was run, views included.
    pub case: Case,
    pub(crate) difference: Difference,
}

/// A count of cases. It is displayed as `N passed, M failed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The cases that gave the expected answer.
    pub passed: u64,
    /// The others.
    pub failed: u64,
}

/// The kind of error that a case expects if the twin did what no call may do. No call gives it, so
/// the case fails on every device.
const FAULT_IN_THE_TWIN: &str = "fault_in_the_twin";

impl Case {
    /// A case that expects what the twin gives for contiguous copies of the inputs.
    pub(crate) fn answered(name: String, call: Call) -> Self {
        let misbehaved = |Difference { account, .. }| -> Outcome {
            Err(Refusal { kind: FAULT_IN_THE_TWIN.into(), message: Some(account) })
        };
        let expect = |(index, array)| {
            let mut tolerance = call.op.tolerance(&call.params, &call.arguments, &array);
            tolerance.sums.take_if(|_| tolerance.sums_are_for_files);
            Expected { index, array, tolerance }
        };
        let outcome = run(&call.plain(), &Device::cpu()).unwrap_or_else(misbehaved);
        let expected = outcome.map(|results| results.into_iter().enumerate().map(expect).collect());
        Self { name, source: "the CPU twin".into(), call, expected }
    }

    pub(crate) fn has_a_faulty_twin(&self) -> bool {
        self.expected.as_ref().is_err_and(|refusal| refusal.kind == FAULT_IN_THE_TWIN)
    }

    /// Runs the case as it stands.
    pub(crate) fn replay(&self, device: &Device) -> Result<(), Box<Failure>> {
        self.judge(run(&self.call, device))
    }

    /// Runs the case as it stands and then on other layouts, up to the first failure.
    pub(crate) fn replay_in_all_views(&self, device: &Device) -> Result<(), Box<Failure>> {
        self.replay(device)?;
        variants::of(self).try_for_each(|variant| variant.replay(device))
    }

    pub(crate) fn judge(&self, found: Result<Outcome, Difference>) -> Result<(), Box<Failure>> {
        let verdict = found.and_then(|found| compare(self, &found));
        verdict.map_err(|difference| Box::new(Failure { case: self.clone(), difference }))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the error {}", self.kind)?;
        self.message.iter().try_for_each(|message| write!(f, " ({message})"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&format!("{}: {}", self.case.name, self.difference.account)))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}
