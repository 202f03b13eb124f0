//! What an op's folder supplies: its own tests, and its part in those that treat all ops alike.

use crate::every_op::Form;
use crate::faults::Job;
use crate::large::LargeTest;
use crate::long_inputs::EndCheck;
use crate::outputs::Writer;
use crate::target::Test;
use crate::{foreign_bools, sanitizer};
use libtest_mimic::Trial;

/// It is submitted to `inventory`, so that the op's `mod` line is all that lists it.
pub struct Suite {
    pub name: &'static str,
    pub trials: fn() -> Vec<Trial>,
    /// Run on shared threads, in forks, on a failing driver, on a full card, with huge strides, and
    /// into outputs that overlap the inputs.
    pub forms: &'static [Form],
    /// Longer uses, for forks and a failing driver.
    pub jobs: &'static [(&'static str, Job)],
    /// Given outputs that they must refuse.
    pub outputs: &'static [Writer],
    /// Given `bool`s whose bytes are not only 0 and 1.
    pub foreign_bools: &'static [foreign_bools::Call],
    /// Given an input that is longer than one launch.
    pub long_input: Option<EndCheck>,
    /// Requests that no machine could meet. They also run under a cap on memory.
    pub absurd: &'static [Test],
    /// Run past 2^32 when asked for, and always in rehearsal.
    pub large: &'static [LargeTest],
    /// Together they must launch each of the op's kernels.
    pub sanitizer: &'static [sanitizer::Part],
}

inventory::collect!(Suite);

impl Suite {
    pub const EMPTY: Self = Self {
        name: "",
        trials: Vec::new,
        forms: &[],
        jobs: &[],
        outputs: &[],
        foreign_bools: &[],
        long_input: None,
        absurd: &[],
        large: &[],
        sanitizer: &[],
    };
}

/// Sorted by name, since the order of submission is the linker's.
pub fn suites() -> Vec<&'static Suite> {
    let mut suites: Vec<_> = inventory::iter::<Suite>.into_iter().collect();
    suites.sort_by_key(|suite| suite.name);
    suites
}

pub fn trials() -> Vec<Trial> {
    let complete = Trial::test("suite::every_op_submits_one", || {
        let modules =
            include_str!("ops/mod.rs").lines().filter_map(|line| line.strip_prefix("mod "));
        let modules: Vec<_> = modules.map(|name| name.trim_end_matches(';')).collect();
        assert_eq!(suites().iter().map(|suite| suite.name).collect::<Vec<_>>(), modules);
        Ok(())
    });
    suites().into_iter().flat_map(|suite| (suite.trials)()).chain([complete]).collect()
}
