//! PNG images, a row at a time.

use super::pixels::Format;
use super::png_filters::Scanlines;
use crate::input::BEST_DEFLATE_RATIO;
use crate::input::array::{Pieces, Stored};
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
const UNREADABLE: &str = "truncated, corrupt or not a PNG";

pub fn describe(path: &Path) -> Result<Stored> {
    let png = start(path)?;
    let info = png.info();
    if let Some(frames @ 2..) = info.animation_control.map(|it| it.num_frames) {
        bail!("it is an animation of {frames} frames; save a stack as TIFF or .npy");
    }
    let dtype = if info.bit_depth == BitDepth::Sixteen { DType::U16 } else { DType::U8 };
    Ok(Stored::plain(dtype, vec![info.height as usize, info.width as usize]))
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

pub fn rows(path: &Path) -> Result<(Format, Pieces<'static>)> {
    let mut png = start(path)?;
    let ((color, depth), info) = (png.output_color_type(), png.info());
    let palette = info.palette.as_deref().filter(|_| color == ColorType::Indexed);
    let format = Format {
        width: info.width as usize,
        channels: color.samples(),
        bits: depth as usize,
        palette: palette.map(|bytes| bytes.as_chunks().0.to_vec()),
    };
    let little_endian = move |row: &[u8]| match depth {
        BitDepth::Sixteen => row.chunks_exact(2).flat_map(|be| [be[1], be[0]]).collect(),
        _ => row.to_vec(),
    };
    if info.interlaced {
        let bytes = png.output_buffer_size().context(UNREADABLE)?;
        let mut image = MmapMut::map_anon(bytes)
            .with_context(|| format!("out of memory: no room for {bytes} bytes"))?;
        let line = png.next_frame(&mut image).context(UNREADABLE)?.line_size;
        png.finish().context(UNREADABLE)?;
        let row = move |start| Ok(little_endian(&image[start..][..line]));
        return Ok((format, Box::new((0..bytes).step_by(line).map(row))));
    }
    if format.channels == 1 && format.bits <= 8 {
        let (row_bytes, rows) = ((format.width * format.bits).div_ceil(8), info.height as usize);
        let mut lines = Scanlines::new(File::open(path)?, row_bytes, rows);
        let mut next = move || Ok(lines.next_row().context(UNREADABLE)?.map(<[u8]>::to_vec));
        return Ok((format, Box::new(std::iter::from_fn(move || next().transpose()).fuse())));
    }
    let mut next = move || match png.next_row().context(UNREADABLE)? {
        Some(row) => Ok(Some(little_endian(row.data()))),
        None => png.finish().map(|()| None).context(UNREADABLE),
    };
    Ok((format, Box::new(std::iter::from_fn(move || next().transpose()))))
}
