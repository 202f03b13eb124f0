//! Text files, which may be gzipped and may start with a byte-order mark.

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub type Text<'a> = Box<dyn Read + 'a>;

/// Whether the name ends in one of these, perhaps before `.gz`.
pub fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let unpacked = path.file_stem().filter(|_| super::ends_in(path, &["gz"]));
    super::ends_in(unpacked.map_or(path, Path::new), endings)
}

/// The file as UTF-8, if it has a byte-order mark; else as it is.
pub fn open(path: &Path) -> Result<Text<'static>> {
    open_with(path, &ProgressBar::hidden())
}

/// As [`open`], with a bar that follows the file's bytes.
pub fn open_with(path: &Path, progress: &ProgressBar) -> Result<Text<'static>> {
    let mut bytes: Text = Box::new(progress.wrap_read(File::open(path)?));
    if super::ends_in(path, &["gz"]) {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}
