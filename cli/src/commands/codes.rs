//! An input with a binary code, or an embedding whose signs make one, in each row.

use crate::device::place;
use crate::input::{self, Array, Base};
use crate::output::terminal::note;
use anyhow::{Result, anyhow, bail, ensure};
use std::ffi::OsStr;
use twinops::{DType, Device, Error, Tensor, View, astype, min_max, pack_bits};

pub struct Codes {
    pub array: Array,
    /// The rows, and the elements in each.
    pub shape: [usize; 2],
    /// Whether its elements are bits already.
    is_packed: bool,
    base: Option<Base>,
}

impl Codes {
    /// A table of codes, or a list of ints. If they `are_embeddings`, even ints give their signs.
    pub fn table(argument: &OsStr, are_embeddings: bool) -> Result<Self> {
        let (array, base) = input::codes(argument)?;
        let stored = &array.stored;
        let is_list = stored.shape.len() == 1 && stored.dtype.is_int() && !are_embeddings;
        ensure!(
            stored.shape.len() == 2 || is_list,
            "{} is {stored}, but must have two axes, or be a list of ints",
            array.name
        );
        Self::new((array, base), is_list, are_embeddings)
    }

    /// One axis holds a single code, unless it is of ints and the table's codes are single ints.
    pub fn queries(argument: &OsStr, table: &Self, are_embeddings: bool) -> Result<Self> {
        Self::new(input::codes(argument)?, table.is_packed && table.shape[1] == 1, are_embeddings)
    }

    fn new(
        (array, base): (Array, Option<Base>),
        are_single: bool,
        are_embeddings: bool,
    ) -> Result<Self> {
        let stored = &array.stored;
        let is_packed = stored.dtype.is_int() && !are_embeddings;
        let shape = match (&stored.shape[..], are_single && is_packed) {
            ([] | [_], true) => [stored.len(), 1],
            (&[len], _) => [1, len],
            (&[rows, len], _) => [rows, len],
            _ => bail!("{} is {stored}, but must have one or two axes", array.name),
        };
        Ok(Self { array, shape, is_packed, base })
    }

    /// Hashes of 64 bits are alike, whether they were saved with a sign or not.
    fn packed_type(&self) -> DType {
        match self.array.stored.dtype {
            DType::U64 if self.is_packed => DType::I64,
            dtype if self.is_packed => dtype,
            _ => DType::U8,
        }
    }

    /// Of each code.
    pub fn bits(&self) -> usize {
        self.shape[1] * if self.is_packed { 8 * self.array.stored.dtype.size() } else { 1 }
    }

    pub fn check_alike(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&self.array.name, &other.array.name);
        // Packed codes do not say how many of their last bits are padding.
        let unit = if self.is_packed || other.is_packed { 8 } else { 1 };
        let bits = [self.bits(), other.bits()];
        ensure!(
            bits[0].div_ceil(unit) == bits[1].div_ceil(unit),
            "{ours} has codes of {} bits, but {theirs} has codes of {}",
            bits[0],
            bits[1]
        );
        let dtypes = [self.packed_type(), other.packed_type()];
        ensure!(
            dtypes[0] == dtypes[1],
            "{ours} has codes of {}, but {theirs} has codes of {}",
            dtypes[0],
            dtypes[1]
        );
        Ok(())
    }

    /// Refuses inputs in which the same digits would be different hashes.
    pub fn check_bases<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Result<()> {
        let first = |base| all.clone().find(|it| it.base == Some(base)).map(|it| &it.array.name);
        if let Some((hex, digits)) = first(Base::Hex).zip(first(Base::Doubtful)) {
            bail!(
                "the hashes of {hex} are hex, but those of {digits} may be hex or decimal; \
                 write them in hex, with 0x before each"
            );
        }
        Ok(())
    }

    /// Some or all of the array, with two axes.
    pub fn rows<'a>(&self, part: &View<'a>) -> Result<View<'a>> {
        Ok(if part.shape().len() == 2 {
            part.clone()
        } else {
            part.reshape(&[part.len() / self.shape[1].max(1), self.shape[1]])?
        })
    }

    /// Lends `work` some or all of the array, as packed bits on `device`.
    pub fn packed<T>(
        &self,
        part: &View,
        device: &Device,
        work: impl FnOnce(&Tensor) -> Result<T>,
    ) -> Result<T> {
        let rows = self.rows(part)?;
        self.note_if_quantized(&rows)?;
        let rows = place(&rows, device)?;
        match self.packed_type() {
            _ if !self.is_packed => work(&pack_bits(&rows)?),
            dtype if dtype != rows.dtype() => work(&astype(&rows, dtype)?),
            _ => work(&rows),
        }
    }

    /// Signed ints that fit a byte may be the coordinates of embeddings, whose bits mean nothing.
    fn note_if_quantized(&self, rows: &View) -> Result<()> {
        const SAMPLE_ROWS: usize = 1000;
        let Array { name, stored, .. } = &self.array;
        if !self.is_packed || self.shape[1] == 1 {
            return Ok(());
        }
        let range = min_max(rows.slice(0, ..rows.shape()[0].min(SAMPLE_ROWS), 1)?)?.range();
        if range.is_some_and(|(low, high)| (-128.0..0.0).contains(&low) && high < 128.0) {
            note(format_args!(
                "{name} is {stored}, which is read as packed bits, {} to a code; if it holds \
                 quantized embeddings, search their signs: twinops broadcast greater {name} 0 -o \
                 signs.npy",
                self.bits()
            ));
        }
        Ok(())
    }
}

/// Says too many matches in the command's terms.
pub fn with_limit(error: Error, limit: usize) -> anyhow::Error {
    match error {
        Error::TooManyMatches { .. } => {
            anyhow!(
                "there are at least {} matches, past the limit of {limit}; narrow the search, or raise --max-matches",
                limit + 1
            )
        }
        error => error.into(),
    }
}
