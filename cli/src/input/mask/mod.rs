//! Images with a class for each pixel: palette indices or grey levels, never scaled; or colours that a
//! map has classes for.

mod pixels;
mod png;
mod png_filters;
mod tiff;

use super::array::{Array, Pieces, Storage, Stored};
use super::{Input, ends_in, other_images};
use anyhow::{Result, bail};
pub use pixels::Colours;
use std::path::Path;
use std::sync::Arc;

pub const PNG: &[&str] = &["png"];
pub const TIFF: &[&str] = &["tif", "tiff"];

pub fn is_one(path: &Path) -> bool {
    ends_in(path, PNG) || ends_in(path, TIFF)
}

pub fn open(path: &Path) -> Result<Array> {
    let stored = if ends_in(path, TIFF) { tiff::describe(path) } else { png::describe(path) };
    let stored = stored.map_err(|error| other_images::refusal(path).unwrap_or(error))?;
    Array::new(path, None, stored, Storage::Mask(None))
}

/// The rows, as `stored` describes them. Its dtype may be wider than the file's.
pub fn pieces<'a>(
    path: &Path,
    stored: &Stored,
    colours: Option<&'a Colours>,
) -> Result<Pieces<'a>> {
    let (format, rows) = if ends_in(path, TIFF) { tiff::rows(path) } else { png::rows(path) }?;
    let (dtype, height) = (stored.dtype, stored.shape[stored.shape.len() - 2]);
    let classes = move |(y, row): (usize, Result<Vec<u8>>)| match colours {
        Some(colours) => format.classes(&row?, y % height, colours),
        None => format.levels(row?, y % height, dtype),
    };
    Ok(Box::new(rows.enumerate().map(classes)))
}

impl Input {
    /// Makes its masks read as the classes of their pixels' colours.
    pub fn read_by_colour(&mut self, colours: Colours) -> Result<()> {
        let colours = Arc::new(colours);
        for array in &mut self.arrays {
            let Storage::Mask(own) = &mut array.storage else {
                bail!("{} is not a PNG or TIFF image, so it has no colours to map", array.name)
            };
            (*own, array.stored.dtype) = (Some(colours.clone()), colours.dtype());
        }
        Ok(())
    }
}
