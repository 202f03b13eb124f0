//! Boxes, lines and text, placed in pixels from the top left.

use anyhow::{Result, anyhow, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

const MAX_PIXELS: usize = 1 << 26;
pub const INK: RGBColor = RGBColor(34, 34, 34);
pub const FAINT: RGBColor = RGBColor(210, 210, 210);

/// The program carries its font, as a machine may have none.
static FAMILY: LazyLock<&str> = LazyLock::new(|| {
    let registered = register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular());
    assert!(registered.is_ok(), "the font is valid");
    "sans-serif"
});

pub struct Figure {
    size: (u32, u32),
    boxes: Vec<Rectangle<(i32, i32)>>,
    lines: Vec<PathElement<(i32, i32)>>,
    texts: Vec<(String, (i32, i32), Pen)>,
}

/// How text is set. It is centred on its point from top to bottom.
#[derive(Clone, Copy)]
pub struct Pen {
    pub size: i32,
    pub align: HPos,
    pub color: RGBColor,
    /// Whether it reads upward.
    pub turned: bool,
}

impl Pen {
    pub const fn new(size: i32, align: HPos) -> Self {
        Self { size, align, color: INK, turned: false }
    }

    pub fn width(self, text: &str) -> i32 {
        (*FAMILY, self.size).into_font().box_size(text).map_or(0, |(width, _)| width as i32)
    }

    /// The text, without as much of its middle as keeps it from fitting.
    pub fn shortened(self, text: &str, width: i32) -> String {
        let chars: Vec<_> = text.chars().collect();
        let cut = |kept: usize| {
            let (head, tail) = (&chars[..kept / 2], &chars[chars.len() - kept.div_ceil(2)..]);
            head.iter().chain(&['…']).chain(tail).collect::<String>()
        };
        let shorter = (0..chars.len().min(width as usize / 2)).rev().map(cut);
        let mut candidates = std::iter::once(text.to_owned()).chain(shorter);
        candidates.find(|text| self.width(text) <= width).unwrap_or_default()
    }
}

impl Figure {
    pub fn new(width: i32, height: i32) -> Self {
        Self {
            size: (width as u32, height as u32),
            boxes: Vec::new(),
            lines: Vec::new(),
            texts: Vec::new(),
        }
    }

    pub fn fill(&mut self, x: Range<i32>, y: Range<i32>, color: RGBColor) {
        self.boxes.push(Rectangle::new([(x.start, y.start), (x.end, y.end)], color.filled()));
    }

    pub fn join(&mut self, points: impl IntoIterator<Item = (i32, i32)>, color: RGBColor) {
        // A curve may have millions of points, but crosses few pixels.
        let mut last = None;
        let distinct = points.into_iter().filter(|&point| last.replace(point) != Some(point));
        self.lines.push(PathElement::new(Vec::from_iter(distinct), color.stroke_width(2)));
    }

    pub fn write(&mut self, text: impl Into<String>, at: (i32, i32), pen: Pen) {
        self.texts.push((text.into(), at, pen));
    }

    pub fn check_fits_png(&self) -> Result<()> {
        let (width, height) = self.size;
        let pixels = width as usize * height as usize;
        ensure!(pixels <= MAX_PIXELS, "{width}x{height} pixels are past the limit; use .svg");
        Ok(())
    }

    pub fn write_png(self, file: &mut impl Write) -> Result<()> {
        self.check_fits_png()?;
        let (width, height) = self.size;
        let mut rgb = memmap2::MmapMut::map_anon(3 * width as usize * height as usize)?;
        // This back end sets text a fifth of its size too high.
        self.draw(BitMapBackend::with_buffer(&mut rgb, (width, height)).into(), |size| size / 5)?;
        let mut encoder = png::Encoder::new(file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut png = encoder.write_header()?;
        png.write_image_data(&rgb)?;
        Ok(png.finish()?)
    }

    pub fn write_svg(self, file: &mut impl Write) -> Result<()> {
        let (mut svg, size) = (String::new(), self.size);
        self.draw(SVGBackend::with_string(&mut svg, size).into(), |_| 0)?;
        Ok(file.write_all(svg.as_bytes())?)
    }

    fn draw<B: DrawingBackend>(
        self,
        area: DrawingArea<B, Shift>,
        lowering: fn(i32) -> i32,
    ) -> Result<()> {
        let draw_all = || {
            area.fill(&WHITE)?;
            self.boxes.iter().try_for_each(|rectangle| area.draw(rectangle))?;
            self.lines.iter().try_for_each(|line| area.draw(line))?;
            for (text, (x, y), pen) in &self.texts {
                let (turn, at) = match pen.turned {
                    true => (FontTransform::Rotate270, (x + lowering(pen.size), *y)),
                    false => (FontTransform::None, (*x, y + lowering(pen.size))),
                };
                let style = (*FAMILY, pen.size).into_font().transform(turn).color(&pen.color);
                area.draw_text(text, &style.pos(Pos::new(pen.align, VPos::Center)), at)?;
            }
            area.present()
        };
        draw_all().map_err(|error| anyhow!("cannot draw: {error}"))
    }
}
