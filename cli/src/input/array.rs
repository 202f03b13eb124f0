//! A tensor that still lies in its file.

use super::fp8::Fp8;
use super::{mask, npz, table};
use crate::output::terminal::one_line;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinops::{DType, Device, Tensor};

/// How a tensor's bytes are arranged, by its header's word.
pub struct Stored {
    pub dtype: DType,
    /// What the file has in place of f32.
    pub fp8: Option<Fp8>,
    pub shape: Vec<usize>,
    /// Of the first element, in bytes.
    pub offset: u64,
    pub big_endian: bool,
    pub column_major: bool,
}

/// Where those bytes come from.
pub enum Storage {
    /// The file itself.
    Plain,
    Member(npz::Member),
    /// With the classes of its colours, if it is read by those.
    Mask(Option<Arc<mask::Colours>>),
    Column(Box<table::Column>),
    /// What has been parsed already.
    Memory(Vec<u8>),
}

pub struct Array {
    /// For messages: `FILE` or `FILE:NAME`.
    pub name: String,
    pub stored: Stored,
    pub(super) path: PathBuf,
    pub(super) storage: Storage,
    /// What pairs it, among the files of a folder or a pattern.
    pub(super) key: OsString,
}

/// Bytes that can only be produced in order. The end comes after the format's last check.
pub type Pieces<'a> = Box<dyn Iterator<Item = Result<Vec<u8>>> + 'a>;

impl Stored {
    /// Little-endian, row-major and from the first byte.
    pub fn plain(dtype: DType, shape: Vec<usize>) -> Self {
        Self { dtype, fp8: None, shape, offset: 0, big_endian: false, column_major: false }
    }

    /// Of the elements in the file.
    pub fn type_name(&self) -> &'static str {
        self.fp8.map_or(self.dtype.name(), Fp8::name)
    }

    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |product, &len| product.saturating_mul(len))
    }

    pub fn bytes(&self) -> u64 {
        (self.len() as u64).saturating_mul(self.dtype.size() as u64)
    }

    /// The axis that a user's number names. A negative one counts from the end.
    pub fn axis(&self, number: isize) -> Option<usize> {
        let rank = self.shape.len();
        (if number < 0 { rank } else { 0 }).checked_add_signed(number).filter(|&axis| axis < rank)
    }

    /// Refuses a header that promises more than a source of `size` bytes holds.
    pub fn check_fits(&self, size: u64) -> Result<()> {
        let held = size.saturating_sub(self.offset);
        ensure!(
            self.bytes() <= held,
            "truncated or corrupt: the header promises {self}, but {held} bytes follow"
        );
        Ok(())
    }

    /// Something for each axis, from the slowest in the file to the fastest.
    pub fn in_file_order<T>(&self, axes: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
        if self.column_major { axes.rev().collect() } else { axes.collect() }
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.type_name(), self.shape)
    }
}

impl Array {
    pub(super) fn new(
        path: &Path,
        part: Option<&str>,
        stored: Stored,
        storage: Storage,
    ) -> Result<Self> {
        // A shape past the library's limits is refused now, while the error can name the file.
        Tensor::zeros(&Device::cpu(), stored.dtype, &[])?.broadcast_to(&stored.shape)?;
        let name = match part {
            Some(part) => one_line(format_args!("{}:{part}", path.display())),
            None => one_line(path.display()),
        };
        Ok(Self { name, stored, path: path.into(), storage, key: OsString::new() })
    }

    /// `None` if the file holds the bytes as they are.
    pub(super) fn decode(&self) -> Result<Option<Pieces<'_>>> {
        Ok(Some(match &self.storage {
            Storage::Plain => return Ok(None),
            Storage::Member(member) => member.pieces(&self.path)?,
            Storage::Memory(bytes) => {
                Box::new(bytes.chunks(1 << 20).map(|piece| Ok(piece.to_vec())))
            }
            Storage::Mask(colours) => mask::pieces(&self.path, &self.stored, colours.as_deref())?,
            Storage::Column(column) => column.survey.pieces(),
        }))
    }

    pub fn is_mask(&self) -> bool {
        matches!(self.storage, Storage::Mask(_))
    }

    /// Where an element is, in the words of its format.
    pub fn place(&self, position: &[usize]) -> String {
        let place = match (&self.storage, position) {
            (Storage::Mask(_), [y, x]) => Some(format!("pixel x={x}, y={y}")),
            (Storage::Mask(_), [page, y, x]) => Some(format!("pixel x={x}, y={y} of page {page}")),
            (Storage::Column(column), &[index]) => column.place_of(&self.path, index),
            _ => None,
        };
        place.unwrap_or_else(|| format!("position {position:?}"))
    }
}
