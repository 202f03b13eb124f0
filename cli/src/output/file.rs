//! Files that appear whole or not at all.

use super::reserved;
use super::terminal::one_line;
use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

pub type Draft<'a> = BufWriter<&'a File>;

/// Writes a new file beside `path`, then renames it. An input that is mapped from `path` keeps its
/// old contents. On Linux the new file has no name until then, so even a signal leaves nothing.
pub fn replace(path: &Path, write: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    write_and_rename(path, write).with_context(|| cannot_save(path))
}

/// Refuses a path that [`replace`] could not start on, and leaves it as it is.
pub fn check(path: &Path) -> Result<()> {
    reserved::check_is_free(path)
        .and_then(|()| start_draft(path).map(drop))
        .with_context(|| cannot_save(path))
}

pub fn cannot_save(path: &Path) -> String {
    format!("cannot save {}", one_line(path.display()))
}

fn start_draft(path: &Path) -> Result<AtomicWriteFile> {
    // A link is followed, so that it stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    if let Ok(old) = path.metadata() {
        ensure!(old.is_file(), "not a regular file");
        ensure!(!old.permissions().readonly(), "the file is read-only");
    }
    Ok(AtomicWriteFile::open(path)?)
}

fn write_and_rename(path: &Path, write: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
    let draft = start_draft(path)?;
    let mut buffered = BufWriter::new(draft.as_file());
    write(&mut buffered)?;
    buffered.into_inner().map_err(|failure| failure.into_error())?;
    Ok(draft.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.npy");
        std::fs::write(&path, "old").unwrap();
        let outcome = replace(&path, |file| {
            file.write_all(b"half")?;
            anyhow::bail!("the disk is full")
        });
        assert_eq!(outcome.unwrap_err().root_cause().to_string(), "the disk is full");
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
