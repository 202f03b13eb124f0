//! NumPy's .npz files: zip archives of .npy files.

use super::array::{Array, Pieces, Storage};
use super::bundle::{Bundle, Entry};
use super::{BEST_DEFLATE_RATIO, npy};
use anyhow::{Context, Result, ensure};
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use zip::{CompressionMethod, ZipArchive};

const PIECE_BYTES: u64 = 1 << 18;
const UNREADABLE: &str = "truncated, corrupt or not a zip archive";

/// A file in an archive. Unlike the zip crate's own, it does not borrow the archive.
pub struct Member {
    start: u64,
    packed_bytes: u64,
    bytes: u64,
    method: CompressionMethod,
    encrypted: bool,
    checksum: u32,
}

pub fn open(path: &Path) -> Result<Bundle> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).context(UNREADABLE)?;
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).context(UNREADABLE)?;
        if file.is_dir() {
            continue;
        }
        let name = file.name().context(UNREADABLE)?;
        let name = name.strip_suffix(".npy").unwrap_or(&name).to_owned();
        let member = Member {
            start: file.data_start().context(UNREADABLE)?,
            packed_bytes: file.compressed_size(),
            bytes: file.size(),
            method: file.compression(),
            encrypted: file.encrypted(),
            checksum: file.crc32(),
        };
        let array = member.into_array(path, &name).with_context(|| format!("the array {name:?}"));
        let summary = array.as_ref().map_or("unreadable".into(), |array| array.stored.to_string());
        entries.push(Entry { name, summary, array });
    }
    Ok(Bundle::new(entries))
}

impl Member {
    fn into_array(self, path: &Path, name: &str) -> Result<Array> {
        ensure!(!self.encrypted, "it is encrypted");
        ensure!(
            [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&self.method),
            "it is compressed by another method than deflate"
        );
        let packed = self.packed_bytes.min(path.metadata()?.len());
        ensure!(
            self.bytes <= packed.saturating_mul(BEST_DEFLATE_RATIO),
            "truncated or corrupt: the archive promises {} bytes, packed into {packed}",
            self.bytes
        );
        let stored = npy::read_header(self.unpack(path)?)?;
        stored.check_fits(self.bytes)?;
        Array::new(path, Some(name), stored, Storage::Member(self))
    }

    fn unpack(&self, path: &Path) -> Result<impl Read + use<>> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.start))?;
        let packed = file.take(self.packed_bytes);
        let unpacked: Box<dyn Read> = match self.method {
            CompressionMethod::STORE => Box::new(packed),
            _ => Box::new(DeflateDecoder::new(packed)),
        };
        Ok(unpacked.take(self.bytes))
    }

    pub fn pieces(&self, path: &Path) -> Result<Pieces<'_>> {
        let mut unpacked = CrcReader::new(self.unpack(path)?);
        let mut next = move || {
            let mut piece = Vec::with_capacity(PIECE_BYTES as usize);
            if (&mut unpacked).take(PIECE_BYTES).read_to_end(&mut piece).context("corrupt")? > 0 {
                return Ok(Some(piece));
            }
            ensure!(unpacked.crc().sum() == self.checksum, "corrupt: the checksum does not match");
            Ok(None)
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}
