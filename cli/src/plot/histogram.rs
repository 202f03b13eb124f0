//! Bar charts: one, or a sheet of small ones.

use super::axis::Axis;
use super::figure::{Figure, Pen};
use crate::output::terminal::one_line;
use crate::report::{Bars, Binned, Histograms};
use anyhow::Result;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos::Left;

pub(super) const BLUE: RGBColor = RGBColor(49, 114, 176);

/// A chart's width and height, and the size of its text.
#[derive(Clone, Copy)]
struct Panel(i32, i32, i32);

const LARGE: Panel = Panel(900, 560, 18);
const SMALL: Panel = Panel(360, 230, 14);

pub fn histogram(name: &str, binned: &Binned, is_log: bool) -> Result<Figure> {
    let mut figure = Figure::new(LARGE.0, LARGE.1);
    LARGE.draw(&mut figure, (0, 0), name, Some(binned), is_log)?;
    Ok(figure)
}

/// An empty figure for that many charts, and how many go side by side.
pub(super) fn sheet(charts: usize) -> (Figure, i32) {
    let (Panel(width, height, _), len) = (SMALL, charts as i32);
    let columns = (len * 2 / 3).isqrt().max(3).min(len);
    (Figure::new(columns * width, (len + columns - 1) / columns * height), columns)
}

pub fn histograms(all: &Histograms, is_log: bool) -> Result<Figure> {
    let (Panel(width, height, _), (mut figure, columns)) = (SMALL, sheet(all.tensors.len()));
    for (index, (name, binned)) in (0..).zip(&all.tensors) {
        let corner = (index % columns * width, index / columns * height);
        SMALL.draw(&mut figure, corner, &one_line(name), binned.as_ref().ok(), is_log)?;
    }
    Ok(figure)
}

impl Panel {
    fn draw(
        self,
        figure: &mut Figure,
        (x, y): (i32, i32),
        name: &str,
        binned: Option<&Binned>,
        is_log: bool,
    ) -> Result<()> {
        let Self(width, height, em) = self;
        let (title, pen) = (Pen::new(em * 5 / 4, Left), Pen::new(em, Left));
        let caption =
            binned.map_or("no histogram".into(), |it| format!("{}: {}", it.summary, it.tally()));
        figure.write(title.shortened(name, width - 2 * em), (x + em, y + em * 3 / 2), title);
        figure.write(pen.shortened(&caption, width - 2 * em), (x + em, y + em * 3), pen);
        let Some(binned) = binned else { return Ok(()) };

        let bars = Bars::new(&binned.histogram, width as usize * 3 / 5)?;
        let (right, top, bottom) = (x + width - em, y + em * 9 / 2, y + height - 2 * em);
        let upright = Axis::of_heights(&bars.counts, is_log, bottom..top);
        let left = x + em * 3 / 2 + upright.label_width(em);
        let level = Axis::linear(finite_ends(&bars.edges), left..right);
        upright.draw_upright(figure, left..right, em, true);
        let (zero, gap) =
            (upright.at(0.0), i32::from(right - left >= 6 * bars.counts.len() as i32));
        for (edges, &count) in bars.edges.windows(2).zip(&bars.counts) {
            if count.is_finite() && count != 0.0 {
                // Even the least of bars shows.
                let (start, end) = (level.at(edges[0]) + gap, upright.at(count));
                let span = end.min(zero - 1)..end.max(zero);
                figure.fill(start..level.at(edges[1]).max(start + 1), span, BLUE);
            }
        }
        level.draw_level(figure, bottom, em);
        Ok(())
    }
}

/// Of rising edges. A bin that has no end gets a tenth of the others' span.
pub(super) fn finite_ends(edges: &[f64]) -> [f64; 2] {
    let mut finite = edges.iter().copied().filter(|edge| edge.is_finite());
    let low = finite.next().unwrap_or(0.0);
    let high = finite.next_back().unwrap_or(low);
    let margin = |end: Option<&f64>| {
        if end.is_some_and(|end| end.is_infinite()) {
            (high / 10.0 - low / 10.0).max(0.1)
        } else {
            0.0
        }
    };
    [low - margin(edges.first()), high + margin(edges.last())]
}
