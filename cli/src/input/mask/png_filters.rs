//! The rows of a PNG with at most a byte for each pixel, as most masks are.
//!
//! The png crate parses, checks and inflates them. It would undo their filters a byte at a time, each
//! waiting for the last, which is most of the cost of a mask. Here its flat regions are skipped.

use anyhow::{Result, bail, ensure};
use png::{Decoded, StreamingDecoder, UnfilterRegion, chunk};
use std::fs::File;
use std::io::{BufRead, BufReader};

/// Besides a row. The decoder looks back 32 KB.
const WINDOW_BYTES: usize = 256 << 10;
const SHORT: &str = "the data ends early";

pub struct Scanlines {
    file: BufReader<File>,
    decoder: StreamingDecoder,
    /// Inflated bytes: for each row its filter, and then its residuals. The next row is at `start`.
    window: Vec<u8>,
    region: UnfilterRegion,
    start: usize,
    /// The latest row.
    row: Vec<u8>,
    rows_left: usize,
}

impl Scanlines {
    /// The image must not be interlaced.
    pub fn new(file: File, row_bytes: usize, rows: usize) -> Self {
        let mut decoder = StreamingDecoder::new();
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (file, window) = (BufReader::new(file), vec![0; WINDOW_BYTES + row_bytes]);
        let (region, row) = (UnfilterRegion::default(), vec![0; row_bytes]);
        Self { file, decoder, window, region, start: 0, row, rows_left: rows }
    }

    /// After the last row it checks the rest of the file, and must not be called again.
    pub fn next_row(&mut self) -> Result<Option<&[u8]>> {
        if self.rows_left == 0 {
            while !matches!(self.feed(false)?, Decoded::ChunkComplete(chunk::IEND)) {}
            return Ok(None);
        }
        let mut is_flushed = false;
        while self.region.filled - self.start <= self.row.len() {
            ensure!(!is_flushed, SHORT);
            if self.region.filled == self.window.len() {
                self.slide();
            }
            is_flushed = matches!(self.feed(true)?, Decoded::ImageDataFlushed);
        }
        let line = &self.window[self.start..][..=self.row.len()];
        unfilter(line[0], &line[1..], &mut self.row)?;
        (self.start, self.rows_left) = (self.start + line.len(), self.rows_left - 1);
        Ok(Some(&self.row))
    }

    fn feed(&mut self, wants_pixels: bool) -> Result<Decoded> {
        let input = self.file.fill_buf()?;
        ensure!(!input.is_empty(), SHORT);
        let mut output = wants_pixels.then(|| self.region.as_buf(&mut self.window));
        let (taken, decoded) = self.decoder.update(input, output.as_mut())?;
        self.file.consume(taken);
        Ok(decoded)
    }

    /// Drops what neither the next row nor the decoder needs.
    fn slide(&mut self) {
        let UnfilterRegion { available, filled } = self.region;
        let dropped = available.min(self.start);
        self.window.copy_within(dropped..filled, 0);
        self.region = UnfilterRegion { available: available - dropped, filled: filled - dropped };
        self.start -= dropped;
    }
}

/// Turns `row` from the one above into its own.
fn unfilter(filter: u8, residuals: &[u8], row: &mut [u8]) -> Result<()> {
    let (mut x, mut left, mut corner) = (0, 0u8, 0u8);
    match filter {
        0 => row.copy_from_slice(residuals),
        1 => {
            while x < row.len() {
                left = left.wrapping_add(residuals[x]);
                let run = 1 + zeros(&residuals[x + 1..]);
                row[x..][..run].fill(left);
                x += run;
            }
        }
        2 => row.iter_mut().zip(residuals).for_each(|(it, more)| *it = it.wrapping_add(*more)),
        3 => {
            for (pixel, residual) in row.iter_mut().zip(residuals) {
                left = left.midpoint(*pixel).wrapping_add(*residual);
                *pixel = left;
            }
        }
        4 => {
            while x < row.len() {
                let above = row[x];
                (left, corner) = (paeth(left, above, corner).wrapping_add(residuals[x]), above);
                row[x] = left;
                x += 1;
                // After a pixel that equals the one above it, the prediction is the one above.
                if left == corner {
                    x += zeros(&residuals[x..]);
                    (left, corner) = (row[x - 1], row[x - 1]);
                }
            }
        }
        _ => bail!("a row has the unknown filter {filter}"),
    }
    Ok(())
}

/// The neighbour that is nearest to `left + above - corner`, or the first of those.
fn paeth(left: u8, above: u8, corner: u8) -> u8 {
    let estimate = i32::from(left) + i32::from(above) - i32::from(corner);
    let distance = |neighbour: u8| estimate.abs_diff(neighbour.into());
    let nearer = |a, b| std::hint::select_unpredictable(distance(a) <= distance(b), a, b);
    nearer(left, nearer(above, corner))
}

/// How many zeros the bytes start with.
#[inline]
fn zeros(bytes: &[u8]) -> usize {
    const WORD: usize = size_of::<u128>();
    let (words, rest) = bytes.as_chunks::<WORD>();
    for (passed, word) in words.iter().map(|word| u128::from_le_bytes(*word)).enumerate() {
        if word != 0 {
            return passed * WORD + word.trailing_zeros() as usize / 8;
        }
    }
    words.len() * WORD + rest.iter().take_while(|&&byte| byte == 0).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use png::Filter::*;
    use std::io::Seek;

    #[test]
    fn what_the_crate_encodes_is_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for filter in [NoFilter, Sub, Up, Avg, Paeth, Adaptive] {
            // The last two pass the window's end, in many rows and within one.
            for (width, height, changes) in
                [(1, 9, 2), (37, 40, 1), (700, 500, 30), (300_000, 2, 999)]
            {
                let mut pixels = vec![0; width * height];
                for at in 1..pixels.len() {
                    let neighbour =
                        if at > width && random.u8(..8) > 0 { at - width } else { at - 1 };
                    let is_new = random.usize(..changes) == 0;
                    pixels[at] = if is_new { random.u8(..) } else { pixels[neighbour] };
                }
                let mut file = tempfile::tempfile().unwrap();
                let mut encoder = png::Encoder::new(&file, width as u32, height as u32);
                encoder.set_compression(png::Compression::Fast);
                encoder.set_filter(filter);
                encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
                file.rewind().unwrap();

                let (mut rows, mut found) = (Scanlines::new(file, width, height), Vec::new());
                while let Some(row) = rows.next_row().unwrap() {
                    found.extend_from_slice(row);
                }
                assert!(found == pixels, "{filter:?}, {width} by {height}");
            }
        }
    }
}
