//! Tensors from files. A format's module describes an [`Array`] without holding its elements, which
//! are then streamed in blocks or loaded whole.

mod array;
mod blocks;
mod bundle;
mod folder;
mod fp8;
mod hashes;
mod json_lines;
mod label_map;
mod listing;
mod loaded;
mod mask;
mod names;
mod npy;
mod npz;
mod other_images;
mod pairing;
mod pattern;
mod reader;
mod safetensors;
mod shards;
mod source;
mod spool;
mod stream;
mod table;
mod text;

use crate::output::{reserved, terminal::one_line};
use anyhow::{Context, Result, bail, ensure};
pub use array::Array;
pub use bundle::Bundle;
pub use hashes::{Base, codes, texts};
pub use label_map::LabelMap;
pub use loaded::Loaded;
pub use names::{class_named, class_names};
pub use pairing::{Unpaired, keep_paired, pair};
use source::Source;
use std::ffi::OsStr;
use std::path::Path;
pub use stream::{Block, check_samples, check_shapes, stream};
pub use table::{Cells, class_name, note_unlike_ids, number_classes, share_class_names};
use twinops::DType;

/// The most that deflate shrinks data by, so a header that promises more is wrong.
const BEST_DEFLATE_RATIO: u64 = 1032;

/// One array, or those of a folder or a pattern.
pub struct Input {
    pub name: String,
    /// At least one, and all of one dtype unless they are classes.
    pub arrays: Vec<Array>,
    pub is_folder: bool,
}

/// What an argument stands for.
pub enum Contents {
    One(Input),
    /// A file of named tensors, none of which was chosen.
    Many(Bundle),
}

/// What `FILE`, `FILE:NAME`, `FOLDER` or a pattern holds. `cells` says how to read a table.
pub fn contents(argument: &OsStr, cells: Cells) -> Result<Contents> {
    let source = Source::of(argument);
    let (name, part) = (one_line(source.path.display()), source.name.as_deref());
    let files = if pattern::is_one(source.path.as_os_str()) {
        pattern::matches(argument).with_context(|| name.clone())?
    } else if source.path.is_dir() {
        let paths = folder::list(source.path).with_context(|| name.clone())?;
        let has_arrays = paths.iter().any(|it| folder::KINDS.iter().any(|kind| ends_in(it, kind)));
        let model = shards::open_folder(&paths, !has_arrays || part.is_some());
        if let Some(model) = model.transpose() {
            return model.and_then(|model| chosen(model, part)).context(name);
        }
        ensure!(
            part.is_none(),
            "{name}: the folder has no .safetensors files to choose a tensor from"
        );
        ensure!(
            has_arrays,
            "{name}: the folder has no PNG files, nor TIFF, .npy or .safetensors ones (for its \
             subfolders, give a pattern such as 'FOLDER/**/*.png'){}",
            folder::example_of_refusal(&paths)
        );
        folder::choose(&paths).with_context(|| name.clone())?
    } else {
        return read(&source, cells).context(name);
    };
    files.open(name, cells).map(Contents::One)
}

/// As [`contents`], but a file of several tensors needs a name.
pub fn open(argument: &OsStr, cells: Cells) -> Result<Input> {
    match contents(argument, cells)? {
        Contents::One(input) => Ok(input),
        Contents::Many(bundle) => {
            bundle.choose(None).map(Input::from).with_context(|| one_line(argument.display()))
        }
    }
}

/// Whether the two name different parts of one file.
pub fn are_parts_of_one_file(a: &OsStr, b: &OsStr) -> bool {
    let (a, b) = (Source::of(a), Source::of(b));
    a.name != b.name && a.path.canonicalize().ok() == b.path.canonicalize().ok()
}

/// The `NAME` of `FILE:NAME`.
pub fn part_named(argument: &OsStr) -> Option<String> {
    Source::of(argument).name.map(String::from)
}

/// As [`open`], but not a folder.
pub fn array(argument: &OsStr) -> Result<Array> {
    array_of(argument, Cells::Numbers)
}

pub fn array_of(argument: &OsStr, cells: Cells) -> Result<Array> {
    let mut input = open(argument, cells)?;
    ensure!(!input.is_folder, "{}: this op takes a file, not a folder", input.name);
    Ok(input.arrays.swap_remove(0))
}

fn read(source: &Source, cells: Cells) -> Result<Contents> {
    let (path, name) = (source.path, source.name.as_deref());
    ensure!(
        path.exists() || path.to_string_lossy().parse::<f64>().is_err(),
        "there is no such file, and only broadcast takes a plain number as an input"
    );
    check_is_file(path)?;
    let array = match name {
        _ if ends_in(path, &["safetensors"]) => return chosen(safetensors::open(path)?, name),
        _ if ends_in(path, &["json"]) => return chosen(shards::open_index(path)?, name),
        _ if ends_in(path, &["npz"]) => return chosen(npz::open(path)?, name),
        _ if table::is_one(path) => table::open(path, name, cells)?,
        Some(name) => {
            bail!(
                "only a .safetensors, .npz, .csv, .tsv or .jsonl file has named parts, such as {name:?}"
            )
        }
        None if mask::is_one(path) => mask::open(path)?,
        None => npy::open(path).map_err(|error| other_images::refusal(path).unwrap_or(error))?,
    };
    Ok(Contents::One(array.into()))
}

fn chosen(bundle: Bundle, name: Option<&str>) -> Result<Contents> {
    match name {
        Some(_) => bundle.choose(name).map(|array| Contents::One(array.into())),
        None => Ok(Contents::Many(bundle)),
    }
}

/// Asked before opening, since opening a named pipe waits for a writer.
fn check_is_file(path: &Path) -> Result<()> {
    ensure!(path.metadata()?.is_file(), "not a regular file");
    reserved::check_is_free(path)
}

/// Whether the name has one of these endings, in either case.
fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

impl Input {
    pub fn dtype(&self) -> DType {
        self.arrays[0].stored.dtype
    }

    /// Its array, for a `user` that takes no folder.
    pub fn only(&self, user: &str) -> Result<&Array> {
        ensure!(!self.is_folder, "{}: {user} takes a file, not a folder", self.name);
        Ok(&self.arrays[0])
    }

    pub fn type_name(&self) -> &'static str {
        self.arrays[0].stored.type_name()
    }

    /// For a folder, one axis that holds all its pixels.
    pub fn shape(&self) -> Vec<usize> {
        if self.is_folder { vec![self.len()] } else { self.arrays[0].stored.shape.clone() }
    }

    pub fn len(&self) -> usize {
        self.arrays.iter().map(|array| array.stored.len()).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.arrays.iter().map(|array| array.stored.bytes()).sum()
    }

    /// Such as `f32 [2, 3]` or `12 masks`.
    pub fn summary(&self) -> String {
        let kind = if self.arrays[0].is_mask() { "mask" } else { "array" };
        match self.arrays.len() {
            len if self.is_folder => format!("{len} {kind}{}", if len == 1 { "" } else { "s" }),
            _ => self.arrays[0].stored.to_string(),
        }
    }
}

impl From<Array> for Input {
    fn from(array: Array) -> Self {
        Self { name: array.name.clone(), arrays: vec![array], is_folder: false }
    }
}
