//! Folders of masks, and their pairing by file name.

use super::{Array, Input, mask, note_unlike_ids, other_images};
use crate::output::terminal::one_line;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use twinops::DType;

pub fn open(folder: &Path) -> Result<Input> {
    let name = one_line(folder.display());
    let paths = list(folder).with_context(|| name.clone())?;
    let open = |path: &PathBuf| mask::open(path).with_context(|| one_line(path.display()));
    let mut arrays = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    if arrays.iter().any(|mask| mask.stored.dtype == DType::U16) {
        arrays.iter_mut().for_each(|mask| mask.stored.dtype = DType::U16);
    }
    Ok(Input { name, arrays, is_folder: true })
}

/// The PNG files that are not hidden, in order of name.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut paths, mut others) = (Vec::new(), Vec::new());
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let is_png = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
        if stem(&path).as_encoded_bytes().starts_with(b".") || path.is_dir() {
            continue;
        }
        if is_png {
            ensure!(path.is_file(), "{} is not a regular file", one_line(path.display()));
            paths.push(path);
        } else if path.is_file() {
            others.push(path);
        }
    }
    if paths.is_empty() {
        others.sort();
        let image = others.iter().find_map(|path| Some((path, other_images::refusal(path)?)));
        let example =
            image.map(|(path, reason)| format!("; {}: {reason}", one_line(path.display())));
        bail!(
            "the folder has no PNG files (its subfolders are not searched){}",
            example.unwrap_or_default()
        );
    }
    paths.sort_by(|a, b| (stem(a), a).cmp(&(stem(b), b)));
    if let Some(twins) = paths.windows(2).find(|pair| stem(&pair[0]) == stem(&pair[1])) {
        bail!("{:?} and {:?} have the same name", twins[0], twins[1]);
    }
    Ok(paths)
}

/// The name without its ending, which may be in either case.
fn stem(path: &Path) -> &OsStr {
    path.file_stem().unwrap_or_default()
}

/// The arrays that belong together, one from each input: one group, or a group for each file name.
pub fn pair<'a>(inputs: &[&'a Input]) -> Result<Vec<Vec<&'a Array>>> {
    let first = inputs[0];
    for other in &inputs[1..] {
        ensure!(
            first.is_folder == other.is_folder,
            "{} and {} must be two folders or two files",
            first.name,
            other.name
        );
        if first.is_folder {
            check_partners(first, other)?;
            check_partners(other, first)?;
        }
        note_unlike_ids([&first.arrays[0], &other.arrays[0]]);
    }
    let group = |index| inputs.iter().map(|input| &input.arrays[index]).collect();
    Ok((0..first.arrays.len()).map(group).collect())
}

fn check_partners(folder: &Input, other: &Input) -> Result<()> {
    let partners: HashSet<_> = other.arrays.iter().map(|mask| stem(&mask.path)).collect();
    let mut unpaired = folder.arrays.iter().filter(|mask| !partners.contains(stem(&mask.path)));
    let Some(first) = unpaired.next() else { return Ok(()) };
    let others = match unpaired.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    bail!("{}{others} has no file of the same name in {}", first.name, other.name)
}
