//! NumPy's .npy files.

use super::array::{Array, Storage, Stored};
use crate::npy_types::dtype_of;
use anyhow::{Context, Result, bail, ensure};
use npyz::{Endianness, NpyHeader, Order};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

/// The magic string, the version and the header's length.
const PREAMBLE_BYTES: usize = 12;
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
const SUPPORTED: &str = "the dtype must be bool, an int, float16, float32 or float64";

pub fn open(path: &Path) -> Result<Array> {
    let stored = read_header(File::open(path)?)?;
    stored.check_fits(path.metadata()?.len())?;
    Array::new(path, None, stored, Storage::Plain)
}

pub fn read_header(file: impl Read) -> Result<Stored> {
    let mut start = Vec::new();
    file.take((PREAMBLE_BYTES + MAX_HEADER_BYTES) as u64).read_to_end(&mut start)?;
    let text = simple_header(&start)?;
    blank_long_suffixes(&mut start[text]);
    let mut rest = &start[..];
    let header = NpyHeader::from_reader(&mut rest).context("the .npy header is corrupt")?;
    let npyz::DType::Plain(numpy_type) = header.dtype() else { bail!(SUPPORTED) };
    let code = format!("{}{}", numpy_type.type_char(), numpy_type.size_field());
    Ok(Stored {
        dtype: dtype_of(&code).with_context(|| format!("{SUPPORTED}, not '{numpy_type}'"))?,
        fp8: None,
        shape: header.shape().iter().map(|&len| len.try_into()).collect::<Result<_, _>>()?,
        offset: (start.len() - rest.len()) as u64,
        big_endian: numpy_type.endianness() == Endianness::Big,
        column_major: header.order() == Order::Fortran,
    })
}

/// Where the header's text is, if it is safe to parse: npyz allocates whatever length a header
/// claims, and takes exponential time over nested brackets.
fn simple_header(file: &[u8]) -> Result<Range<usize>> {
    let (len, rest) = match file.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]) as usize, rest),
        Some([_, _, a, b, c, d, rest @ ..]) => {
            (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest)
        }
        _ => bail!(
            "truncated, corrupt or not a .npy file (a name must end in .npz, .safetensors, .csv, \
             .tsv, .jsonl, .png or .tif to be read as one of those)"
        ),
    };
    ensure!(
        len <= MAX_HEADER_BYTES,
        "the header's {len} bytes are past the limit of {MAX_HEADER_BYTES}"
    );
    let text = rest.get(..len).context("truncated: the file ends inside its header")?;
    let brackets = text.iter().filter(|byte| b"{[(".contains(byte)).count();
    ensure!(brackets <= 2, "the header is not that of a plain array: {SUPPORTED}");
    let start = file.len() - rest.len();
    Ok(start..start + len)
}

/// Python 2 wrote a shape as `(2L, 3L)`.
fn blank_long_suffixes(text: &mut [u8]) {
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
}
