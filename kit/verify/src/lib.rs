//! Checks a twinops device: against recorded cases, and against the CPU twins on random ones.
//!
//! The crate is internal to twinops, and its API may change in any release. It serves the command
//! `twinops verify` and the tests. `tests/conformance/README.md` describes the format of a case.

mod array;
mod call;
mod case;
mod compare;
mod differential;
mod format;
mod placement;
mod random;
mod run;
mod shrink;
mod sum_bound;
#[cfg(test)]
mod tests;
mod variants;

pub use case::{Case, Failure};
pub use differential::RandomCases;
pub use format::{ReadError, read_cases};

use std::path::Path;
use twinops::Device;

/// How many cases passed and failed. It is displayed as `N passed, M failed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u64,
    pub failed: u64,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

/// Replays every case in the files. With `all_views` a case must also pass with its inputs as
/// transposed, stepped, reversed and misaligned views, and when writing into such an output.
///
/// # Errors
/// If a file is unreadable, malformed or without a case. Nothing has been replayed then.
pub fn replay_files(
    paths: &[impl AsRef<Path>],
    device: &Device,
    all_views: bool,
    mut on_failure: impl FnMut(&Failure),
) -> Result<Tally, ReadError> {
    let files =
        paths.iter().map(|path| read_cases(path.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let mut tally = Tally::default();
    for case in files.iter().flatten() {
        match if all_views { case.replay_in_all_views(device) } else { case.replay(device) } {
            Ok(()) => tally.passed += 1,
            Err(failure) => {
                tally.failed += 1;
                on_failure(&failure);
            }
        }
    }
    Ok(tally)
}

/// Compares `device` with the CPU twins on `count` random cases of sizes that suit it. See
/// [`RandomCases::compare`].
pub fn compare_random(
    count: u64,
    seed: u64,
    device: &Device,
    on_failure: impl FnMut(&Failure),
) -> Tally {
    RandomCases::suiting(device, seed).compare(0..count, device, on_failure)
}

/// Text from a file, with the characters that a terminal would act on spelled out.
fn printable(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}
