//! The masks or arrays of a folder, or of a pattern, as one input.

use super::{Array, Cells, Input, ends_in, mask, npy, other_images};
use crate::output::reserved;
use crate::output::terminal::{note, one_line};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use twinops::DType;

/// A folder stands for its files of the first of these kinds that it has.
pub const KINDS: [&[&str]; 3] = [mask::PNG, mask::TIFF, &["npy"]];

/// Files, with what pairs them.
#[derive(Default)]
pub struct Files(BTreeSet<(OsString, PathBuf)>);

impl Files {
    pub fn add(&mut self, key: OsString, path: PathBuf) -> Result<()> {
        ensure!(path.is_file(), "{} is not a regular file", one_line(path.display()));
        reserved::check_is_free(&path).with_context(|| one_line(path.display()))?;
        self.0.insert((key, path));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Classes may have a dtype for each file.
    pub fn open(self, name: String, cells: Cells) -> Result<Input> {
        let open = |(key, path): (OsString, PathBuf)| {
            let array = if mask::is_one(&path) { mask::open(&path) } else { npy::open(&path) };
            Ok(Array { key, ..array.with_context(|| one_line(path.display()))? })
        };
        let mut arrays = self.0.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        if !matches!(cells, Cells::Classes { .. }) {
            share_dtype(&mut arrays)?;
        }
        Ok(Input { name, arrays, is_folder: true })
    }
}

fn share_dtype(arrays: &mut [Array]) -> Result<()> {
    if arrays.iter().any(|array| array.stored.dtype == DType::U16) {
        let narrow = arrays.iter_mut().filter(|it| it.is_mask() && it.stored.dtype == DType::U8);
        narrow.for_each(|mask| mask.stored.dtype = DType::U16);
    }
    match arrays.windows(2).find(|pair| pair[0].stored.dtype != pair[1].stored.dtype) {
        Some([a, b]) => {
            let [x, y] = [a, b].map(|array| array.stored.dtype);
            bail!("the files must have one dtype, but {} is {x} and {} is {y}", a.name, b.name)
        }
        _ => Ok(()),
    }
}

/// What a folder holds, in order of name, but for hidden files and subfolders.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| !is_hidden(path) && !path.is_dir());
    paths.sort();
    Ok(paths)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Those of a folder's `paths` that it stands for, by their names without the endings.
pub fn choose(paths: &[PathBuf]) -> Result<Files> {
    let mut kinds = KINDS.iter().filter(|kind| paths.iter().any(|path| ends_in(path, kind)));
    let mut files = Files::default();
    let Some(kind) = kinds.next() else { return Ok(files) };
    for path in paths.iter().filter(|path| ends_in(path, kind)) {
        files.add(path.file_stem().unwrap_or_default().into(), path.clone())?;
    }
    if let Some(other) = kinds.find_map(|kind| paths.iter().find(|path| ends_in(path, kind))) {
        let (other, ending) = (one_line(other.display()), kind[0]);
        note(format_args!(
            "{other} and its like are left out, as their folder has .{ending} files; \
             a pattern chooses otherwise"
        ));
    }
    Ok(files)
}

/// For a message: why one of these files is not read, if it is an image.
pub fn example_of_refusal(paths: &[PathBuf]) -> String {
    let mut files = paths.iter().filter(|path| path.is_file());
    let image = files.find_map(|path| Some((path, other_images::refusal(path)?)));
    image.map(|(path, why)| format!("; {}: {why}", one_line(path.display()))).unwrap_or_default()
}
