//! Bar charts: one, or a sheet of small ones.

use super::figure::{FAINT, Figure, INK, Pen};
use crate::output::terminal::one_line;
use crate::report::{Bars, Binned, Histograms};
use anyhow::Result;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos::{Center, Left, Right};

const BLUE: RGBColor = RGBColor(49, 114, 176);

/// A chart's width and height, and the size of its text.
#[derive(Clone, Copy)]
struct Panel(i32, i32, i32);

const LARGE: Panel = Panel(900, 560, 18);
const SMALL: Panel = Panel(360, 230, 14);

pub fn histogram(name: &str, binned: &Binned) -> Result<Figure> {
    let mut figure = Figure::new(LARGE.0, LARGE.1);
    LARGE.draw(&mut figure, (0, 0), name, Some(binned))?;
    Ok(figure)
}

/// An empty figure for that many charts, and how many go side by side.
pub(super) fn sheet(charts: usize) -> (Figure, i32) {
    let (Panel(width, height, _), len) = (SMALL, charts as i32);
    let columns = (len * 2 / 3).isqrt().max(3).min(len);
    (Figure::new(columns * width, (len + columns - 1) / columns * height), columns)
}

pub fn histograms(all: &Histograms) -> Result<Figure> {
    let (Panel(width, height, _), (mut figure, columns)) = (SMALL, sheet(all.tensors.len()));
    for (index, (name, binned)) in (0..).zip(&all.tensors) {
        let corner = (index % columns * width, index / columns * height);
        SMALL.draw(&mut figure, corner, &one_line(name), binned.as_ref().ok())?;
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
    ) -> Result<()> {
        let Self(width, height, em) = self;
        let (title, pen) = (Pen::new(em * 5 / 4, Left), Pen::new(em, Left));
        let caption =
            binned.map_or("no histogram".into(), |it| format!("{}: {}", it.summary, it.tally()));
        figure.write(title.shortened(name, width - 2 * em), (x + em, y + em * 3 / 2), title);
        figure.write(pen.shortened(&caption, width - 2 * em), (x + em, y + em * 3), pen);
        let Some(binned) = binned else { return Ok(()) };

        let bars = Bars::new(&binned.histogram, width as usize * 3 / 5)?;
        let (step, len) = (tick_step(bars.largest()), bars.counts.len() as i32);
        let ticks = (bars.largest() / step).ceil() as i32;
        let left = x + em * 3 / 2 + pen.width(&(step * f64::from(ticks)).to_string());
        let (right, top, bottom) = (x + width - em, y + em * 9 / 2, y + height - 2 * em);
        let level = |count: f64| {
            bottom - (count / step / f64::from(ticks) * f64::from(bottom - top)).ceil() as i32
        };
        let across = |edge: i32| left + edge * (right - left) / len;

        for count in (0..=ticks).map(|tick| step * f64::from(tick)) {
            figure.fill(left..right, level(count)..level(count) + 1, FAINT);
            figure.write(count.to_string(), (left - em / 2, level(count)), Pen::new(em, Right));
        }
        let gap = i32::from(right - left >= 6 * len);
        for (bar, &count) in (0..).zip(&bars.counts).filter(|(_, count)| **count > 0.0) {
            figure.fill(across(bar) + gap..across(bar + 1), level(count)..bottom, BLUE);
        }
        figure.fill(left..right, bottom..bottom + 1, INK);

        // The end labels keep within the axis, so they need half as much room again.
        let widest = (0..=len).map(|edge| pen.width(&bars.edge(edge as usize))).fold(0, i32::max);
        let stride = (widest * 3 / 2 + em) * len / (right - left) + 1;
        for edge in (0..(len - stride + 1).max(1)).step_by(stride as usize).chain([len]) {
            let align = if edge == 0 {
                Left
            } else if edge == len {
                Right
            } else {
                Center
            };
            figure.fill(across(edge)..across(edge) + 1, bottom..bottom + em / 3, INK);
            figure.write(
                bars.edge(edge as usize),
                (across(edge), bottom + em),
                Pen::new(em, align),
            );
        }
        Ok(())
    }
}

/// The least of 1, 2, 5, 10 and so on that reaches `largest` in five steps.
fn tick_step(largest: f64) -> f64 {
    let mut steps =
        (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps.find(|step| 5.0 * step >= largest).unwrap_or(largest)
}
