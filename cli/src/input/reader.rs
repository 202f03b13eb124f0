//! Reading blocks of an array into one buffer. Mapping the file would keep its pages resident.

use super::array::{Array, Pieces, Stored};
use super::blocks::runs;
use anyhow::{Context, Result};
use memmap2::MmapMut;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use twinops::View;

pub struct Reader<'a> {
    array: &'a Array,
    bytes: Bytes<'a>,
}

enum Bytes<'a> {
    File(File),
    Decoded {
        pieces: Pieces<'a>,
        piece: Vec<u8>,
        /// The offset of `piece`.
        start: u64,
    },
}

impl<'a> Reader<'a> {
    pub fn new(array: &'a Array) -> Result<Self> {
        let open = || {
            anyhow::Ok(match array.decode()? {
                Some(pieces) => Bytes::Decoded { pieces, piece: Vec::new(), start: 0 },
                None => Bytes::File(File::open(&array.path)?),
            })
        };
        Ok(Self { array, bytes: open().with_context(|| array.name.clone())? })
    }

    /// Puts a block's elements at the start of `buffer`, little-endian and in the file's order.
    pub fn read(&mut self, block: &[Range<usize>], buffer: &mut [u8]) -> Result<()> {
        let stored = &self.array.stored;
        let shape = stored.in_file_order(stored.shape.iter().copied());
        let (size, mut filled) = (stored.fp8.map_or(stored.dtype.size(), |_| 1), 0);
        for run in runs(&shape, &stored.in_file_order(block.iter().cloned())) {
            let target = &mut buffer[filled..][..run.len() * size];
            self.read_at(stored.offset + (run.start * size) as u64, target)
                .with_context(|| self.array.name.clone())?;
            filled += target.len();
        }
        if let Some(fp8) = stored.fp8 {
            fp8.widen(&mut buffer[..filled * stored.dtype.size()]);
        }
        if stored.big_endian {
            match size {
                2 => swap_bytes::<2>(&mut buffer[..filled]),
                4 => swap_bytes::<4>(&mut buffer[..filled]),
                8 => swap_bytes::<8>(&mut buffer[..filled]),
                _ => {}
            }
        }
        Ok(())
    }

    /// Lets the format make its last checks, such as of a checksum.
    pub fn finish(self) -> Result<()> {
        let Bytes::Decoded { mut pieces, .. } = self.bytes else { return Ok(()) };
        pieces.try_for_each(|piece| piece.map(drop)).with_context(|| self.array.name.clone())
    }

    fn read_at(&mut self, mut offset: u64, mut target: &mut [u8]) -> Result<()> {
        const SHORT: &str = "truncated: the data ends early";
        if matches!(self.bytes, Bytes::Decoded { start, .. } if offset < start) {
            self.bytes = Bytes::File(unpacked_copy(self.array)?);
        }
        match &mut self.bytes {
            Bytes::File(file) => {
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(target).context(SHORT)?;
            }
            Bytes::Decoded { pieces, piece, start } => {
                while !target.is_empty() {
                    match piece.get((offset - *start) as usize..) {
                        Some(ahead @ [_, ..]) => offset += target.write(ahead)? as u64,
                        _ => {
                            *start += piece.len() as u64;
                            *piece = pieces.next().context(SHORT)??;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A nameless temporary file, for an array that must be decoded but is not read in order.
fn unpacked_copy(array: &Array) -> Result<File> {
    const FAILED: &str = "cannot unpack into the temporary folder";
    let mut copy = BufWriter::new(tempfile::tempfile().context(FAILED)?);
    for piece in array.decode()?.into_iter().flatten() {
        copy.write_all(&piece?).context(FAILED)?;
    }
    copy.into_inner().context(FAILED)
}

fn swap_bytes<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
}

/// Aligned memory for a block of `array`. Unlike a `Vec`, it fails without aborting.
pub fn buffer(array: &Array, block: &[Range<usize>]) -> Result<MmapMut> {
    let bytes = bytes_in(&array.stored, block);
    MmapMut::map_anon(bytes)
        .with_context(|| format!("{}: out of memory: no room for {bytes} bytes", array.name))
}

/// The block that [`Reader::read`] left in `buffer`.
pub fn view<'a>(stored: &Stored, block: &[Range<usize>], buffer: &'a [u8]) -> Result<View<'a>> {
    let shape = stored.in_file_order(block.iter().map(Range::len));
    let view = View::from_bytes(&buffer[..bytes_in(stored, block)], stored.dtype, &shape)?;
    Ok(view.permute(&stored.in_file_order(0..shape.len()))?)
}

fn bytes_in(stored: &Stored, block: &[Range<usize>]) -> usize {
    block.iter().map(Range::len).product::<usize>() * stored.dtype.size()
}
