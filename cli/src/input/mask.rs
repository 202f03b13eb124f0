//! PNG masks: palette indices or grey levels, never scaled.

use super::BEST_DEFLATE_RATIO;
use super::array::{Array, Pieces, Storage, Stored};
use anyhow::{Context, Result, bail, ensure};
use png::{BitDepth, ColorType, Decoder, Reader};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use twinops::DType;

const MAX_WIDTH: usize = 1 << 22;
/// An interlaced image has to be decoded whole.
const MAX_INTERLACED_PIXELS: usize = 1 << 26;
const UNREADABLE: &str = "truncated, corrupt or not a PNG";

pub fn open(path: &Path) -> Result<Array> {
    let png = start(path)?;
    let info = png.info();
    let dtype = if info.bit_depth == BitDepth::Sixteen { DType::U16 } else { DType::U8 };
    let stored = Stored::plain(dtype, vec![info.height as usize, info.width as usize]);
    Array::new(path, None, stored, Storage::Mask)
}

/// Reads and checks all that comes before the pixels.
fn start(path: &Path) -> Result<Reader<BufReader<File>>> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().context(UNREADABLE)?;
    let channels = match info.color_type {
        ColorType::Grayscale | ColorType::Indexed => None,
        ColorType::GrayscaleAlpha => Some("grey with an alpha channel"),
        ColorType::Rgb => Some("RGB"),
        ColorType::Rgba => Some("RGBA"),
    };
    if let Some(channels) = channels {
        bail!(
            "the image is {channels}, but a mask has one class number for each pixel; \
             save it as a palette or plain grey PNG"
        );
    }
    let (width, height, size) = (info.width as usize, info.height as usize, path.metadata()?.len());
    let pixels = width.saturating_mul(height);
    ensure!(
        (pixels as u64 / 8).saturating_mul(info.bit_depth as u64)
            <= size.saturating_mul(BEST_DEFLATE_RATIO),
        "truncated or corrupt: the header promises {width}x{height} pixels, in {size} bytes"
    );
    ensure!(width <= MAX_WIDTH, "a width of {width} pixels is past the limit of {MAX_WIDTH}");
    ensure!(
        !info.interlaced || pixels <= MAX_INTERLACED_PIXELS,
        "{pixels} pixels are past the limit of {MAX_INTERLACED_PIXELS} for an interlaced PNG"
    );
    decoder.read_info().context(UNREADABLE)
}

/// The rows, as `stored` describes them. Its dtype may be wider than the file's.
pub fn pieces<'a>(path: &Path, stored: &Stored) -> Result<Pieces<'a>> {
    let mut png = start(path)?;
    let (depth, width, dtype) = (png.info().bit_depth, stored.shape[1], stored.dtype);
    let unpack = move |row: &[u8]| unpack(row, depth, width, dtype);
    if png.info().interlaced {
        let mut image = vec![0; png.output_buffer_size().context(UNREADABLE)?];
        let line = png.next_frame(&mut image).context(UNREADABLE)?.line_size;
        png.finish().context(UNREADABLE)?;
        let starts = (0..image.len()).step_by(line);
        return Ok(Box::new(starts.map(move |start| Ok(unpack(&image[start..][..line])))));
    }
    let mut next = move || match png.next_row()? {
        Some(row) => Ok(Some(unpack(row.data()))),
        None => png.finish().map(|()| None),
    };
    Ok(Box::new(std::iter::from_fn(move || next().context(UNREADABLE).transpose())))
}

fn unpack(row: &[u8], depth: BitDepth, width: usize, dtype: DType) -> Vec<u8> {
    let bits = depth as usize;
    let narrow = match depth {
        BitDepth::Sixteen => return row.chunks_exact(2).flat_map(|be| [be[1], be[0]]).collect(),
        BitDepth::Eight => row.to_vec(),
        _ => (0..width.min(row.len() * 8 / bits))
            .map(|x| row[x * bits / 8] << (x * bits % 8) >> (8 - bits))
            .collect(),
    };
    if dtype == DType::U8 { narrow } else { narrow.into_iter().flat_map(|low| [low, 0]).collect() }
}
