//! PNG masks: palette indices or grey levels, never scaled. Grey may be saved as RGB, and with an
//! alpha channel that is opaque.

use super::array::{Array, Pieces, Storage, Stored};
use super::{BEST_DEFLATE_RATIO, other_images};
use anyhow::{Context, Result, bail, ensure};
use memmap2::MmapMut;
use png::{BitDepth, ColorType, Decoder, Reader};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use twinops::DType;

const MAX_WIDTH: usize = 1 << 22;
/// An interlaced image has to be decoded whole.
const MAX_INTERLACED_PIXELS: usize = 1 << 26;
const ADVICE: &str =
    "but a mask has one class number for each pixel; save it as a palette or plain grey PNG";
const UNREADABLE: &str = "truncated, corrupt or not a PNG";

pub fn open(path: &Path) -> Result<Array> {
    let png = start(path).map_err(|error| other_images::refusal(path).unwrap_or(error))?;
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
    let (width, height, size) = (info.width as usize, info.height as usize, path.metadata()?.len());
    let pixels = width.saturating_mul(height);
    ensure!(
        (pixels as u64 / 8).saturating_mul(info.bits_per_pixel() as u64)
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
    let (color, depth) = png.output_color_type();
    let (width, dtype, mut rows) = (stored.shape[1], stored.dtype, 0);
    let mut unpack = move |row: &[u8]| {
        let y = rows;
        rows += 1;
        Ok(match (color.samples(), depth) {
            (1, _) => unpack(row, depth, width, dtype),
            (_, BitDepth::Sixteen) => unpack(&grey_of::<2>(row, color, y)?, depth, width, dtype),
            _ => unpack(&grey_of::<1>(row, color, y)?, depth, width, dtype),
        })
    };
    if png.info().interlaced {
        let bytes = png.output_buffer_size().context(UNREADABLE)?;
        let mut image = MmapMut::map_anon(bytes)
            .with_context(|| format!("out of memory: no room for {bytes} bytes"))?;
        let line = png.next_frame(&mut image).context(UNREADABLE)?.line_size;
        png.finish().context(UNREADABLE)?;
        let starts = (0..bytes).step_by(line);
        return Ok(Box::new(starts.map(move |start| unpack(&image[start..][..line]))));
    }
    let mut next = move || match png.next_row().context(UNREADABLE)? {
        Some(row) => unpack(row.data()).map(Some),
        None => png.finish().map(|()| None).context(UNREADABLE),
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

/// The first channel of row `y`, whose pixels must be grey and opaque.
fn grey_of<const BYTES: usize>(row: &[u8], color: ColorType, y: usize) -> Result<Vec<u8>> {
    let level =
        |sample: &[u8; BYTES]| sample.iter().fold(0, |high, &low| high << 8 | u32::from(low));
    let pixels = row.as_chunks::<BYTES>().0.chunks_exact(color.samples());
    let mut grey = Vec::with_capacity(pixels.len());
    for (x, pixel) in pixels.enumerate() {
        if let [red, green, blue, ..] = pixel
            && (red != green || red != blue)
        {
            let rgb = [red, green, blue].map(level);
            bail!("the image is RGB with the colour {rgb:?} at pixel x={x}, y={y}, {ADVICE}");
        }
        if let [_, alpha] | [_, _, _, alpha] = pixel
            && *alpha != [u8::MAX; BYTES]
        {
            let alpha = level(alpha);
            bail!("the image is transparent (alpha {alpha}) at pixel x={x}, y={y}, {ADVICE}");
        }
        grey.push(pixel[0]);
    }
    Ok(grey.into_flattened())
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
