//! A call and what must come of it.

use crate::array::Array;
use crate::call::Call;
use crate::compare::{Difference, Tolerance, compare};
use crate::run::run;
use crate::{printable, variants};
use std::fmt;
use twinops::Device;

/// A call and its answer. It is parsed from, and displayed as, one line of JSON.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// Where the answer comes from.
    pub source: String,
    pub(crate) call: Call,
    pub(crate) expected: Outcome,
    pub(crate) tolerance: Tolerance,
}

pub(crate) type Outcome = Result<Answer, Refusal>;

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub result: Array,
    pub edges: Option<Array>,
}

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

impl Case {
    /// Runs the case as it stands.
    pub fn replay(&self, device: &Device) -> Result<(), Box<Failure>> {
        self.judge(run(&self.call, device))
    }

    /// Runs the case as it stands and then on other layouts, up to the first failure.
    pub fn replay_in_all_views(&self, device: &Device) -> Result<(), Box<Failure>> {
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
