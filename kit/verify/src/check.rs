//! Checking one op on every device at hand.

use crate::format::read_cases;
use crate::registry::Entry;
use crate::replay::replay_cases;
use crate::{Failure, Op, RandomCases, Tally};
use std::fmt;
use std::path::{Path, PathBuf};
use twinops::{Device, Error, SimulatorOptions};

/// The failures of one op mostly have one cause, and each takes a while to shrink.
const MOST_REPORTED: usize = 3;

/// Prepares to compare an op with its twin: on three simulated cards, on the first GPU if there is
/// one, and on the CPU, where the twin's strided paths meet its contiguous ones.
pub fn check(op: impl Op) -> Check {
    Check { op: Entry::new(op, 1), cases: 100, seed: 0, most_elements: None, failures: None }
}

/// The options of a [`check`].
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    op: Entry,
    cases: u64,
    seed: u64,
    most_elements: Option<usize>,
    failures: Option<PathBuf>,
}

/// Where a check passed. It is displayed as a line for each device.
#[derive(Clone, Debug, Default)]
pub struct Report {
    tallies: Vec<(&'static str, Tally)>,
    /// Why the GPU was skipped.
    no_gpu: Option<String>,
}

/// Why a check did not pass. `Debug` gives the same words as `Display`, for a test that returns it.
#[derive(thiserror::Error)]
#[error("{account}")]
pub struct CheckError {
    account: String,
    failures: Vec<Failure>,
}

impl Check {
    /// Sets the number of cases on each device. It is 100 by default.
    pub fn cases(self, cases: u64) -> Self {
        Self { cases, ..self }
    }

    /// Sets which cases are drawn, and the order of the simulator's threads.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets about the most elements in an input. By default that is a few thousand on the
    /// simulator, and four million elsewhere.
    pub fn most_elements(self, most_elements: usize) -> Self {
        Self { most_elements: Some(most_elements), ..self }
    }

    /// Sets where the cases that fail are saved. By default it is `twinops-failures-NAME.jsonl`.
    pub fn failures(self, path: impl Into<PathBuf>) -> Self {
        Self { failures: Some(path.into()), ..self }
    }

    /// Runs the random cases on each device, up to the first that fails some. A few of those are
    /// shrunk, and saved for [`replay`](Self::replay).
    ///
    /// # Errors
    /// If a case fails, the twin answers none, or a GPU is there but cannot be opened.
    pub fn run(&self) -> Result<Report, CheckError> {
        let report = self.on_each_device(&|device, on_failure| {
            let cases = self.cases_for(device);
            cases.compare_ops(self.ops(), 0..self.cases, device, MOST_REPORTED, on_failure)
        });
        let report = report.map_err(|error| self.save(error))?;
        self.check_some_case_is_answered().map(|()| report)
    }

    /// Replays a file of this op's cases on each device, up to the first that fails some. A case
    /// keeps the answer and the tolerance that it was saved with.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the file is unreadable, malformed or without a case.
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Report, CheckError> {
        let cases = read_cases(path.as_ref(), self.ops()).map_err(CheckError::because)?;
        self.on_each_device(&|device, on_failure| replay_cases(&cases, device, false, on_failure))
    }

    fn ops(&self) -> &[Entry] {
        std::slice::from_ref(&self.op)
    }

    fn name(&self) -> &str {
        self.op.op.name()
    }

    fn cases_for(&self, device: &Device) -> RandomCases {
        let usual = RandomCases::suiting(device, self.seed);
        RandomCases { most_elements: self.most_elements.unwrap_or(usual.most_elements), ..usual }
    }

    fn on_each_device(&self, run: Run<'_>) -> Result<Report, CheckError> {
        let simulated = |card: SimulatorOptions| Device::simulator(card.seed(self.seed));
        // A user's kernel chooses its own blocks, so even the tiny card allows what every real one does.
        let tiny = SimulatorOptions::tiny().threads_per_block(1024).shared_memory(48 << 10);
        let devices: [(_, &dyn Fn() -> _); 5] = [
            ("the simulated tiny card", &|| simulated(tiny)),
            ("the simulated Turing", &|| simulated(SimulatorOptions::turing())),
            ("the simulated H100", &|| simulated(SimulatorOptions::h100())),
            ("the CPU", &|| Ok(Device::cpu())),
            ("the GPU", &|| Device::cuda(0)),
        ];
        let mut report = Report::default();
        for (place, open) in devices {
            let device = match open() {
                Err(Error::NoDevice { reason, .. }) => {
                    report.no_gpu = Some(reason);
                    continue;
                }
                device => device.map_err(CheckError::because)?,
            };
            let mut failures = Vec::new();
            let tally = run(&device, &mut |failure| failures.push(failure.clone()));
            if tally.failed > 0 {
                let listed: String = failures.iter().map(|one| format!("\n{one}")).collect();
                let account = format!("{} on {place}: {tally}{listed}", self.name());
                return Err(CheckError { account, failures });
            }
            report.tallies.push((place, tally));
        }
        Ok(report)
    }

    /// Devices that agree only in refusing have shown nothing.
    fn check_some_case_is_answered(&self) -> Result<(), CheckError> {
        let (cases, mut reason) = (self.cases_for(&Device::cpu()), "there were none".into());
        for index in 0..self.cases {
            match cases.case_of(self.ops(), index).expected {
                Ok(_) => return Ok(()),
                Err(refusal) => reason = format!("the last gave {refusal}"),
            }
        }
        Err(CheckError::because(format!("the twin of {} answered no case: {reason}", self.name())))
    }

    fn save(&self, mut error: CheckError) -> CheckError {
        if !error.failures.is_empty() {
            let name = self.name().replace(|c: char| !c.is_alphanumeric(), "_");
            let default = PathBuf::from(format!("twinops-failures-{name}.jsonl"));
            let path = self.failures.as_ref().unwrap_or(&default);
            let lines: String = error.failures.iter().map(|f| format!("{}\n", f.case)).collect();
            error.account += &match std::fs::write(path, lines) {
                Ok(()) => format!("\nsaved these, shrunk, for `replay({path:?})`"),
                Err(cause) => format!("\ncould not save these in {path:?}: {cause}"),
            };
        }
        error
    }
}

/// Runs some cases on a device, and reports those that fail.
type Run<'a> = &'a dyn Fn(&Device, &mut dyn FnMut(&Failure)) -> Tally;

impl Report {
    /// Whether the check ran on a GPU too.
    pub fn used_a_gpu(&self) -> bool {
        self.no_gpu.is_none()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tallies.iter().try_for_each(|(place, tally)| writeln!(f, "{place}: {tally}"))?;
        self.no_gpu.iter().try_for_each(|reason| writeln!(f, "the GPU: skipped, as {reason}"))
    }
}

impl CheckError {
    fn because(reason: impl fmt::Display) -> Self {
        Self { account: reason.to_string(), failures: Vec::new() }
    }

    /// The cases that were reported, if that is why the check did not pass.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }
}

impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.account)
    }
}
