//! From a row of an image's samples to its classes.

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use twinops::DType;

const ADVICE: &str = "but a mask has one class number for each pixel; save it as a palette or plain \
                      grey image, or give confusion a --map of its colours, with rows \
                      such as #804080,0";

/// How a decoder's rows are laid out. Samples are little-endian, or packed from a byte's top bit.
pub struct Format {
    pub width: usize,
    /// Grey or an index, grey and alpha, RGB, or RGB and alpha.
    pub channels: usize,
    pub bits: usize,
    pub palette: Option<Vec<[u8; 3]>>,
}

/// The class of each colour.
pub struct Colours {
    classes: HashMap<[u8; 3], i32>,
    are_bytes: bool,
}

impl Colours {
    pub fn new(classes: HashMap<[u8; 3], i32>) -> Self {
        Self { are_bytes: classes.values().all(|&class| u8::try_from(class).is_ok()), classes }
    }

    pub(super) fn dtype(&self) -> DType {
        if self.are_bytes { DType::U8 } else { DType::I32 }
    }
}

impl Format {
    /// The indices or grey levels of row `y`. Grey may be saved as RGB, and with opaque alpha.
    pub fn levels(&self, row: Vec<u8>, y: usize, dtype: DType) -> Result<Vec<u8>> {
        let levels = match (self.channels, self.bits) {
            (1, 8..) => row,
            (1, _) => self.unpacked(&row),
            (_, 8) => self.grey_of::<1>(&row, y)?,
            _ => self.grey_of::<2>(&row, y)?,
        };
        let is_widened = self.bits <= 8 && dtype == DType::U16;
        Ok(if is_widened { levels.into_iter().flat_map(|low| [low, 0]).collect() } else { levels })
    }

    /// The classes of the colours that row `y` shows.
    pub fn classes(&self, row: &[u8], y: usize, colours: &Colours) -> Result<Vec<u8>> {
        let bits = self.bits;
        ensure!(bits <= 8, "the image has {bits} bits a sample, but a map's colours have 8");
        let unpacked = (bits < 8).then(|| self.unpacked(row));
        let row = unpacked.as_deref().unwrap_or(row);
        match self.channels {
            1 => self.classes_of::<1>(row, y, colours),
            2 => self.classes_of::<2>(row, y, colours),
            3 => self.classes_of::<3>(row, y, colours),
            _ => self.classes_of::<4>(row, y, colours),
        }
    }

    /// Looks up only the first of each run of one colour.
    fn classes_of<const CHANNELS: usize>(
        &self,
        row: &[u8],
        y: usize,
        colours: &Colours,
    ) -> Result<Vec<u8>> {
        let (mut classes, mut x) = (Vec::with_capacity(self.width * colours.dtype().size()), 0);
        for run in row.as_chunks::<CHANNELS>().0.chunk_by(PartialEq::eq) {
            check_opaque(run[0].as_chunks::<1>().0, x, y)?;
            let colour = match (&run[0][..], &self.palette) {
                (&[red, green, blue, ..], _) => [red, green, blue],
                (_, Some(palette)) => *palette.get(usize::from(run[0][0])).with_context(|| {
                    format!("corrupt: pixel x={x}, y={y} is not in the palette")
                })?,
                (_, None) => [run[0][0] * (u8::MAX / (u8::MAX >> (8 - self.bits))); 3],
            };
            let class = *colours.classes.get(&colour).with_context(|| {
                format!("the colour {colour:?} at pixel x={x}, y={y} is not in the map")
            })?;
            match colours.are_bytes {
                true => classes.resize(x + run.len(), class as u8),
                false => classes.extend(run.iter().flat_map(|_| class.to_le_bytes())),
            }
            x += run.len();
        }
        Ok(classes)
    }

    /// The first channel of row `y`, whose pixels must be grey and opaque.
    fn grey_of<const BYTES: usize>(&self, row: &[u8], y: usize) -> Result<Vec<u8>> {
        let pixels = row.as_chunks::<BYTES>().0.chunks_exact(self.channels);
        let mut grey = Vec::with_capacity(pixels.len());
        for (x, pixel) in pixels.enumerate() {
            if let [red, green, blue, ..] = pixel
                && (red != green || red != blue)
            {
                let rgb = [red, green, blue].map(level);
                bail!("the image is RGB with the colour {rgb:?} at pixel x={x}, y={y}, {ADVICE}");
            }
            check_opaque(pixel, x, y)?;
            grey.push(pixel[0]);
        }
        Ok(grey.into_flattened())
    }

    /// A byte for each sample of 1, 2 or 4 bits.
    fn unpacked(&self, row: &[u8]) -> Vec<u8> {
        let bits = self.bits;
        let sample = |x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
        (0..self.width.min(row.len() * 8 / bits)).map(sample).collect()
    }
}

fn level<const BYTES: usize>(sample: &[u8; BYTES]) -> u32 {
    sample.iter().rfold(0, |high, &low| high << 8 | u32::from(low))
}

#[inline]
fn check_opaque<const BYTES: usize>(pixel: &[[u8; BYTES]], x: usize, y: usize) -> Result<()> {
    if let [_, alpha] | [_, _, _, alpha] = pixel
        && *alpha != [u8::MAX; BYTES]
    {
        let alpha = level(alpha);
        bail!("the image is transparent (alpha {alpha}) at pixel x={x}, y={y}; make it opaque");
    }
    Ok(())
}
