//! The `--plot` option. A chart is laid out as a [`Figure`], which is then drawn as PNG or SVG.

mod axis;
mod confusion;
mod curves;
mod figure;
mod heat;
mod histogram;

use crate::output::{by_ending, file, reserved};
use anyhow::{Context, Result};
pub use confusion::confusion;
pub use curves::curves;
use figure::Figure;
pub use heat::{elements, joint};
pub use histogram::{histogram, histograms};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct PlotOption {
    /// Draw the result as .png or .svg
    #[arg(long, value_name = "FILE", display_order = 98)]
    #[arg(value_parser = by_ending(FORMATS, "the name must end in .png or .svg"))]
    plot: Option<(PathBuf, Format)>,
}

#[derive(Clone, Copy)]
enum Format {
    Png,
    Svg,
}

const FORMATS: &[(&str, Format)] = &[("png", Format::Png), ("svg", Format::Svg)];

/// For a plot of counts.
#[derive(clap::Args)]
pub struct ScaleOption {
    /// Draw the values on a logarithmic scale
    #[arg(long, requires = "plot", display_order = 98)]
    pub log: bool,
}

impl PlotOption {
    pub fn is_wanted(&self) -> bool {
        self.plot.is_some()
    }

    /// Refuses, before the work, a file that could not be saved after it. It comes before any input is opened.
    pub fn check(&self) -> Result<()> {
        let Some((path, _)) = &self.plot else { return Ok(()) };
        file::check(path).map(|()| reserved::reserve(path, "--plot"))
    }

    /// Likewise refuses a sheet of that many histograms. No other figure can be too large.
    pub fn check_sheet(&self, histograms: usize) -> Result<()> {
        let Some((path, Format::Png)) = &self.plot else { return Ok(()) };
        let (blank, _) = histogram::sheet(histograms);
        blank.check_fits_png().with_context(|| file::cannot_save(path))
    }

    /// Lays out a figure and saves it, if that was asked for.
    pub fn save(&self, lay_out: impl FnOnce() -> Result<Figure>) -> Result<()> {
        let Some((path, format)) = &self.plot else { return Ok(()) };
        file::replace(path, |file| match format {
            Format::Png => lay_out()?.write_png(file),
            Format::Svg => lay_out()?.write_svg(file),
        })
    }
}
