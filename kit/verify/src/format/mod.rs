//! Cases as lines of JSON.

mod line;
mod read;
mod write;

pub(crate) use line::{DTypeName, is_default};

use crate::registry::Entry;
use crate::{Case, printable};
use std::path::{Path, PathBuf};

/// Why a file of cases could not be read.
#[derive(Debug, thiserror::Error)]
#[error(
    "{}{}: {}",
    printable(&path.to_string_lossy()),
    line.map(|line| format!(":{line}")).unwrap_or_default(),
    printable(reason)
)]
pub struct ReadError {
    path: PathBuf,
    line: Option<usize>,
    reason: String,
}

/// The cases in a file, one to a line. Blank lines are skipped.
pub(crate) fn read_cases(path: &Path, ops: &[Entry]) -> Result<Vec<Case>, ReadError> {
    let error = |line, reason| ReadError { path: path.into(), line, reason };
    let text = std::fs::read_to_string(path).map_err(|cause| error(None, cause.to_string()))?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let cases =
        lines.map(|(line, number)| read::case(line, ops).map_err(|why| error(Some(number), why)));
    let cases: Vec<Case> = cases.collect::<Result<_, _>>()?;
    if cases.is_empty() {
        return Err(error(None, "the file holds no case".into()));
    }
    Ok(cases)
}
