//! TIFF images, a page at a time. Several pages of one size are a stack.

use super::pixels::Format;
use crate::input::array::{Pieces, Stored};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use memmap2::{MmapMut, MmapOptions};
use std::fs::File;
use std::io::Cursor;
use std::path::Path;
use tiff::ColorType;
use tiff::decoder::{BufferLayoutPreference, ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation, SampleFormat, Tag};
use twinops::DType;

const MAX_PAGE_BYTES: usize = 1 << 30;
const MAX_DESCRIPTION_BYTES: usize = 1 << 19;
/// The bits of a subfile's type that mark an overview and a mask of transparency.
const AUXILIARY: u32 = 0b101;
const UNREADABLE: &str = "truncated, corrupt or not a TIFF that can be read";

struct Tiff {
    decoder: Decoder<Cursor<MmapMut>>,
    /// The directories that are pages of the image.
    pages: Vec<usize>,
    /// That of the first page, unless it is absent or very long.
    description: String,
}

/// What all the pages must share.
#[derive(Clone, Copy, PartialEq)]
struct Page {
    width: usize,
    height: usize,
    channels: usize,
    bits: usize,
    dtype: DType,
}

pub fn describe(path: &Path) -> Result<Stored> {
    let mut tiff = Tiff::open(path)?;
    let first = tiff.turn_to(0)?.0;
    ensure!(
        tiff.pages.len() > 1 || !tells_of_stack(&tiff.description),
        "it is a stack with only its first page listed, as ImageJ saves large ones; \
         save it as .npy, or as a TIFF with all its pages"
    );
    for page in 1..tiff.pages.len() {
        ensure!(tiff.turn_to(page)?.0 == first, "page {page} differs from page 0 in size or type");
    }
    let stack = Some(tiff.pages.len()).filter(|&pages| pages > 1);
    Ok(Stored::plain(first.dtype, stack.into_iter().chain([first.height, first.width]).collect()))
}

pub fn rows(path: &Path) -> Result<(Format, Pieces<'static>)> {
    let mut tiff = Tiff::open(path)?;
    let Page { width, height, channels, bits, .. } = tiff.turn_to(0)?.0;
    let levels = tiff.decoder.find_tag_unsigned_vec::<u16>(Tag::ColorMap).context(UNREADABLE)?;
    let format = Format { width, channels, bits, palette: levels.as_deref().map(palette) };
    let (all_rows, mut held) = (height * tiff.pages.len(), None);
    let row = move |row: usize| {
        if row.is_multiple_of(height) {
            held = None;
            held = Some(tiff.decode(row / height)?);
        }
        let (pixels, planes) = held.as_ref().context(UNREADABLE)?;
        let (stride, size) = (pixels.len() / planes / height, bits.div_ceil(8));
        let of_plane = |plane| &pixels[(plane * height + row % height) * stride..][..stride];
        let pixel = |x| (0..*planes).flat_map(move |plane| &of_plane(plane)[x * size..][..size]);
        Ok(if *planes == 1 {
            of_plane(0).to_vec()
        } else {
            (0..width).flat_map(pixel).copied().collect()
        })
    };
    Ok((format, Box::new((0..all_rows).map(row))))
}

/// Whether the description is ImageJ's or tifffile's for frames that follow the first with no directory.
fn tells_of_stack(description: &str) -> bool {
    let counts_frames = |line: &str| line.strip_prefix("images=").is_some_and(|it| it != "1");
    (description.starts_with("ImageJ=") && description.lines().any(counts_frames))
        || description.contains(r#""truncated": true"#)
}

fn zeros(bytes: usize) -> Result<MmapMut> {
    MmapMut::map_anon(bytes).with_context(|| format!("out of memory: no room for {bytes} bytes"))
}

fn check_compression(code: u16) -> Result<()> {
    use CompressionMethod as Method;
    let name = match Method::from_u16_exhaustive(code) {
        Method::None | Method::LZW | Method::PackBits | Method::Fax4 => return Ok(()),
        Method::Deflate | Method::OldDeflate => return Ok(()),
        Method::JPEG | Method::ModernJPEG => {
            bail!(
                "it is compressed as JPEG, which blurs a mask's classes; save it with LZW or deflate"
            )
        }
        Method::Unknown(34925) => "LZMA".into(),
        Method::Unknown(_) => format!("method {code}"),
        other => format!("{other:?}"),
    };
    bail!("it is compressed by {name}, which is not read; save it with LZW or deflate")
}

/// The tag has all the reds, then the greens, then the blues, in 16 bits.
fn palette(levels: &[u16]) -> Vec<[u8; 3]> {
    let len = levels.len() / 3;
    (0..len).map(|index| [0, 1, 2].map(|k| (levels[k * len + index] >> 8) as u8)).collect()
}

impl Tiff {
    fn open(path: &Path) -> Result<Self> {
        // SAFETY: this is sound while nobody writes to the file, which the documentation asks. Our own
        // writes go to a private copy of their page.
        let bytes = unsafe { MmapOptions::new().map_copy(&File::open(path)?) }?;
        let limits = |bytes| {
            let mut limits = Limits::default();
            (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (bytes, bytes);
            limits
        };
        let decoder = Decoder::new(Cursor::new(bytes)).context(UNREADABLE)?;
        let mut decoder = decoder.with_limits(limits(MAX_DESCRIPTION_BYTES));
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let decoder = decoder.with_limits(limits(MAX_PAGE_BYTES));
        let mut tiff = Self { decoder, pages: Vec::new(), description };
        for directory in 0.. {
            let kind = tiff.decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType);
            if directory == 0 || kind.context(UNREADABLE)?.unwrap_or(0) & AUXILIARY == 0 {
                tiff.pages.push(directory);
                tiff.declare_grey().context(UNREADABLE)?;
            }
            if !tiff.decoder.more_images() {
                break;
            }
            tiff.decoder.next_image().context(UNREADABLE)?;
        }
        Ok(tiff)
    }

    /// The decoder refuses palettes and inverts white-is-zero. A mask wants the samples as they are
    /// stored, so the current directory is made to call them grey levels.
    fn declare_grey(&mut self) -> Result<()> {
        use PhotometricInterpretation::{BlackIsZero, RGBPalette, WhiteIsZero};
        const SHORT: u16 = 3;
        let (decoder, tag) = (&mut self.decoder, Tag::PhotometricInterpretation);
        if ![RGBPalette, WhiteIsZero]
            .map(|it| it.to_u16())
            .contains(&decoder.get_tag_unsigned(tag)?)
        {
            return Ok(());
        }
        let is_big_endian = decoder.byte_order() == ByteOrder::BigEndian;
        let bytes = |word: u16| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
        let start = decoder.ifd_pointer().context("there is no directory")?.0 as usize;
        let file = decoder.inner().get_mut();
        // An entry is a tag, a type, a count and a value. BigTIFF has longer counts and values.
        let (header, count) = if file[2..4] == bytes(43) { (8, 8) } else { (2, 4) };
        let mut entries = file[start + header..].chunks_exact_mut(4 + 2 * count);
        let entry =
            entries.find(|it| it.starts_with_str([tag.to_u16(), SHORT].map(bytes).concat()));
        entry.context("the interpretation is not a short")?[4 + count..][..2]
            .copy_from_slice(&bytes(BlackIsZero.to_u16()));
        Ok(())
    }

    fn turn_to(&mut self, page: usize) -> Result<(Page, BufferLayoutPreference)> {
        let decoder = &mut self.decoder;
        decoder.seek_to_image(self.pages[page]).context(UNREADABLE)?;
        let method = decoder.find_tag_unsigned(Tag::Compression).context(UNREADABLE)?;
        method.map(check_compression).transpose()?;
        let (channels, bits) = match decoder.colortype().context(UNREADABLE)? {
            ColorType::Gray(bits @ (1 | 2 | 4 | 8 | 16 | 32 | 64)) => (1, bits),
            ColorType::RGB(bits @ (8 | 16)) => (3, bits),
            ColorType::RGBA(bits @ (8 | 16)) => (4, bits),
            other => bail!("its pixels are {other:?}, but a mask has one band, or is RGB"),
        };
        let layout = decoder.image_buffer_layout().context(UNREADABLE)?;
        let bytes = layout.complete_len;
        ensure!(
            bytes <= MAX_PAGE_BYTES,
            "a page of {bytes} bytes is past the limit of {MAX_PAGE_BYTES}"
        );
        let kind = match layout.sample_format {
            SampleFormat::Int if channels == 1 && bits >= 8 => 'i',
            SampleFormat::IEEEFP if channels == 1 => 'f',
            SampleFormat::Uint => 'u',
            other => {
                bail!("its {channels} samples of {bits} bits are {other:?}, which is not read")
            }
        };
        let dtype = crate::npy_types::dtype_of(&format!("{kind}{}", bits.div_ceil(8)));
        let (width, height) = decoder.dimensions().context(UNREADABLE)?;
        let (width, height, bits) = (width as usize, height as usize, usize::from(bits));
        // Bands beyond the colours would pass for further pixels.
        let expected = height * (width * channels * bits).div_ceil(8);
        ensure!(bytes == expected && bytes > 0, "it has bands that are neither colour nor alpha");
        Ok((Page { width, height, channels, bits, dtype: dtype.context(UNREADABLE)? }, layout))
    }

    /// A page's bytes, and the number of planes that they are in.
    fn decode(&mut self, page: usize) -> Result<(MmapMut, usize)> {
        let (page, BufferLayoutPreference { complete_len: bytes, planes, .. }) =
            self.turn_to(page)?;
        let mut pixels = zeros(bytes)?;
        match self.decoder.get_chunk_type() {
            ChunkType::Strip => Ok(self.decoder.read_image_bytes(&mut pixels)?),
            ChunkType::Tile => self.read_tiles(page, planes, &mut pixels),
        }
        .context(UNREADABLE)?;
        Ok((pixels, planes))
    }

    /// Each tile is decoded in one piece. Asked for the whole image, the decoder takes a tile a row at a
    /// time, and its LZW reader then mistakes the last rows of some for the end of the file.
    fn read_tiles(&mut self, page: Page, planes: usize, pixels: &mut [u8]) -> Result<()> {
        let (width, height) = self.decoder.chunk_dimensions();
        let row_bytes = |width: usize| (width * page.channels / planes * page.bits).div_ceil(8);
        let (stride, tile_stride) = (row_bytes(page.width), row_bytes(width as usize));
        // The decoder aborts if it has no room for a tile.
        zeros(tile_stride.saturating_mul(height as usize))?;
        let (mut tile, mut index) = (DecodingResult::U8(Vec::new()), 0);
        let planes = pixels.chunks_mut(stride * page.height);
        for band in planes.flat_map(|plane| plane.chunks_mut(stride * height as usize)) {
            for left in (0..stride).step_by(tile_stride) {
                self.decoder.read_chunk_to_buffer(&mut tile, index, tile_stride)?;
                let (tile, len) = (tile.as_buffer(0), tile_stride.min(stride - left));
                for (row, part) in band.chunks_mut(stride).zip(tile.as_bytes().chunks(tile_stride))
                {
                    row[left..][..len].copy_from_slice(&part[..len]);
                }
                index += 1;
            }
        }
        Ok(())
    }
}
