//! Naming the format of an image that cannot be read, which would otherwise pass for corrupt.

use anyhow::{Error, anyhow};
use imagesize::ImageType;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// Why the file is no mask, if it is an image of another format or a PNG under another name.
pub fn refusal(path: &Path) -> Option<Error> {
    let is_named_png = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
    let format = match imagesize::reader_type(BufReader::new(File::open(path).ok()?)).ok()? {
        ImageType::Png if is_named_png => return None,
        ImageType::Png => return Some(anyhow!("it is a PNG image, so its name must end in .png")),
        ImageType::Heif(_) => "HEIF or AVIF".into(),
        format => format!("{format:?}").to_uppercase(),
    };
    Some(anyhow!("it is an image in {format} format, which is not read; convert it to PNG or .npy"))
}
