//! Naming the format of an image that cannot be read, which would otherwise pass for corrupt.

use super::{ends_in, mask};
use anyhow::{Error, anyhow};
use imagesize::ImageType;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// Why the file is no mask, if it is an image of another format or under another name.
pub fn refusal(path: &Path) -> Option<Error> {
    let misnamed = |format, endings: &[&str]| {
        let reason = anyhow!("it is a {format} image, so its name must end in .{}", endings[0]);
        (!ends_in(path, endings)).then_some(reason)
    };
    let format = match imagesize::reader_type(BufReader::new(File::open(path).ok()?)).ok()? {
        ImageType::Png => return misnamed("PNG", mask::PNG),
        ImageType::Tiff => return misnamed("TIFF", mask::TIFF),
        ImageType::Heif(_) => "HEIF or AVIF".into(),
        format => format!("{format:?}").to_uppercase(),
    };
    Some(anyhow!("it is an image in {format} format, which is not read; convert it to PNG or .npy"))
}
