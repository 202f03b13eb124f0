//! Files that a by-product, such as a plot, is to be saved in. Unlike a result, it never takes the place of
//! an input, so no other use of such a file is allowed.

use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Each with its option. Inputs are opened in many places, and only then is it known what a folder holds.
static RESERVED: Mutex<Vec<(PathBuf, &str)>> = Mutex::new(Vec::new());

pub fn reserve(path: &Path, option: &'static str) {
    let entry = resolved(path).map(|path| (path, option));
    RESERVED.lock().unwrap_or_else(PoisonError::into_inner).extend(entry);
}

pub fn check_is_free(path: &Path) -> Result<()> {
    let reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
    match reserved.iter().find(|(it, _)| resolved(path).as_ref() == Some(it)) {
        Some((_, option)) => bail!("{option} would replace this file; give it another name"),
        None => Ok(()),
    }
}

/// The file need not exist yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.canonicalize()
        .ok()
        .or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}
