//! Replaying files of cases.

use crate::format::read_cases;
use crate::{Case, Failure, ReadError, Tally, registry};
use std::path::Path;
use twinops::Device;

/// Replays every case of twinops' own ops in the files. With `all_views` a case must also pass with
/// its inputs as transposed, stepped, reversed and misaligned views, and when writing into such an
/// output.
///
/// # Errors
/// If a file is unreadable, malformed or without a case. Nothing has been replayed then.
pub fn replay_files(
    paths: &[impl AsRef<Path>],
    device: &Device,
    all_views: bool,
    mut on_failure: impl FnMut(&Failure),
) -> Result<Tally, ReadError> {
    let mut cases = Vec::new();
    for path in paths {
        cases.extend(read_cases(path.as_ref(), registry::own_ops())?);
    }
    Ok(replay_cases(&cases, device, all_views, &mut on_failure))
}

pub(crate) fn replay_cases(
    cases: &[Case],
    device: &Device,
    all_views: bool,
    on_failure: &mut dyn FnMut(&Failure),
) -> Tally {
    let mut tally = Tally::default();
    for case in cases {
        match if all_views { case.replay_in_all_views(device) } else { case.replay(device) } {
            Ok(()) => tally.passed += 1,
            Err(failure) => {
                tally.failed += 1;
                on_failure(&failure);
            }
        }
    }
    tally
}
