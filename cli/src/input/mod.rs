//! Tensors from files. A format's module describes an [`Array`] without holding its elements, which
//! are then streamed in blocks or loaded whole.

mod array;
mod blocks;
mod bundle;
mod folder;
mod fp8;
mod hashes;
mod listing;
mod loaded;
mod mask;
mod npy;
mod npz;
mod other_images;
mod reader;
mod safetensors;
mod source;
mod stream;
mod table;

use crate::output::terminal::one_line;
use anyhow::{Context, Result, bail, ensure};
pub use array::Array;
pub use bundle::Bundle;
pub use folder::pair;
pub use hashes::{codes, texts};
pub use loaded::Loaded;
use source::Source;
use std::ffi::OsStr;
pub use stream::{Block, check_samples, check_shapes, stream};
pub use table::{Cells, note_unlike_ids, share_class_names};
use twinops::DType;

/// The most that deflate shrinks data by, so a header that promises more is wrong.
const BEST_DEFLATE_RATIO: u64 = 1032;

/// One array, or the masks of a folder.
pub struct Input {
    pub name: String,
    /// At least one, and all of one dtype.
    pub arrays: Vec<Array>,
    pub is_folder: bool,
}

/// What an argument stands for.
pub enum Contents {
    One(Input),
    /// A file of named tensors, none of which was chosen.
    Many(Bundle),
}

/// What `FILE`, `FILE:NAME` or `FOLDER` holds. `cells` says how to read a table.
pub fn contents(argument: &OsStr, cells: Cells) -> Result<Contents> {
    let source = Source::of(argument);
    if source.path.is_dir() {
        return folder::open(source.path).map(Contents::One);
    }
    read(&source, cells).with_context(|| one_line(source.path.display()))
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

/// As [`open`], but not a folder.
pub fn array(argument: &OsStr) -> Result<Array> {
    let mut input = open(argument, Cells::Numbers)?;
    ensure!(!input.is_folder, "{}: this op takes a file, not a folder", input.name);
    Ok(input.arrays.swap_remove(0))
}

fn read(source: &Source, cells: Cells) -> Result<Contents> {
    let (path, name) = (source.path, source.name.as_deref());
    // Asked before opening, since opening a named pipe waits for a writer.
    ensure!(path.metadata()?.is_file(), "not a regular file");
    let from_bundle = |bundle: Bundle| match name {
        Some(_) => bundle.choose(name).map(|array| Contents::One(array.into())),
        None => Ok(Contents::Many(bundle)),
    };
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let array = match (ending.to_str(), name) {
        (Some("safetensors"), _) => return from_bundle(safetensors::open(path)?),
        (Some("npz"), _) => return from_bundle(npz::open(path)?),
        _ if table::is_one(path) => table::open(path, name, cells)?,
        (_, Some(name)) => {
            bail!("only a .safetensors, .npz, .csv or .tsv file has named parts, such as {name:?}")
        }
        (Some("png"), None) => mask::open(path)?,
        (_, None) => {
            npy::open(path).map_err(|error| other_images::refusal(path).unwrap_or(error))?
        }
    };
    Ok(Contents::One(array.into()))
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
        match self.arrays.len() {
            masks if self.is_folder => format!("{masks} mask{}", if masks == 1 { "" } else { "s" }),
            _ => self.arrays[0].stored.to_string(),
        }
    }
}

impl From<Array> for Input {
    fn from(array: Array) -> Self {
        Self { name: array.name.clone(), arrays: vec![array], is_folder: false }
    }
}
