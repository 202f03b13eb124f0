//! A whole array at once, used where it lies in its file if it can be.

use super::array::{Array, Storage};
use super::reader::{self, Reader};
use anyhow::{Context, Result};
use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::ops::Range;
use twinops::View;

pub struct Loaded<'a> {
    array: &'a Array,
    bytes: Mmap,
}

impl Array {
    pub fn load(&self) -> Result<Loaded<'_>> {
        let stored = &self.stored;
        let is_usable = !stored.big_endian
            && stored.fp8.is_none()
            && stored.offset.is_multiple_of(stored.dtype.size() as u64);
        let bytes = if matches!(self.storage, Storage::Plain) && is_usable {
            self.map().with_context(|| self.name.clone())?
        } else {
            let (mut reader, whole) = (Reader::new(self)?, self.whole());
            let mut buffer = reader::buffer(self, &whole)?;
            reader.read(&whole, &mut buffer)?;
            reader.finish()?;
            buffer.make_read_only()?
        };
        Ok(Loaded { array: self, bytes })
    }

    /// Visits runs of the first axis, of about `bytes`, with the number of each one's first row.
    pub fn for_each_part(
        &self,
        bytes: usize,
        mut visit: impl FnMut(usize, &View) -> Result<()>,
    ) -> Result<()> {
        let (mut block, rows) = (self.whole(), self.stored.shape[0]);
        let step =
            (bytes as u64 / (self.stored.bytes() / rows.max(1) as u64).max(1)).max(1) as usize;
        block[0] = 0..rows.min(step);
        let (mut reader, mut buffer) = (Reader::new(self)?, reader::buffer(self, &block)?);
        for first in (0..rows.max(1)).step_by(step) {
            block[0] = first..rows.min(first + step);
            reader.read(&block, &mut buffer)?;
            visit(first, &reader::view(&self.stored, &block, &buffer)?)?;
        }
        reader.finish()
    }

    fn map(&self) -> Result<Mmap> {
        let (file, mut options) = (File::open(&self.path)?, MmapOptions::new());
        options.offset(self.stored.offset).len(self.stored.bytes().try_into()?);
        // SAFETY: the header was checked against the file's size, and this is sound while nobody
        // writes to the file. This program never does, as it saves by renaming a new file into
        // place, and its documentation asks the same of others.
        Ok(unsafe { options.map(&file) }?)
    }

    pub(super) fn whole(&self) -> Vec<Range<usize>> {
        self.stored.shape.iter().map(|&len| 0..len).collect()
    }
}

impl Loaded<'_> {
    pub fn view(&self) -> Result<View<'_>> {
        reader::view(&self.array.stored, &self.array.whole(), &self.bytes)
    }
}
