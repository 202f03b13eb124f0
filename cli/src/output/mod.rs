//! The formats that results are printed and saved in.

pub mod csv;
pub mod file;
pub mod grid;
pub mod json;
mod npy;
pub mod reserved;
mod safetensors;
pub mod table;
pub mod terminal;
pub mod value;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;
use std::path::PathBuf;
use twinops::{Tensor, View};

/// A result, in each of its forms.
pub trait Report {
    /// For people.
    fn text(&self) -> Result<String>;

    fn json(&self) -> Result<impl Serialize>;

    /// For safetensors. They are contiguous.
    fn tensors(&self) -> Vec<(String, View<'_>)>;

    /// For .npy, which holds one. By default, the first.
    fn with_array(&self, save: impl FnOnce(&Tensor) -> Result<()>) -> Result<()> {
        save(&self.tensors()[0].1)
    }

    fn rows(&self, sheet: &mut csv::Sheet) -> Result<()>;
}

#[derive(clap::Args)]
pub struct OutputOption {
    /// Print the whole result as JSON
    #[arg(long, display_order = 97)]
    json: bool,
    /// Save the whole result as .npy, .safetensors or .csv
    #[arg(short, long, value_name = "FILE", display_order = 99)]
    #[arg(value_parser = by_ending(FORMATS, "the name must end in .npy, .safetensors or .csv"))]
    output: Option<(PathBuf, Format)>,
}

#[derive(Clone, Copy)]
enum Format {
    Npy,
    Safetensors,
    Csv,
}

const FORMATS: &[(&str, Format)] =
    &[("npy", Format::Npy), ("safetensors", Format::Safetensors), ("csv", Format::Csv)];

impl OutputOption {
    /// Refuses, before the work, a file that could not be saved after it.
    pub fn check(&self) -> Result<()> {
        self.output.iter().try_for_each(|(path, _)| file::check(path))
    }

    /// Saves the result if that was asked for, and prints it.
    pub fn deliver(&self, report: &impl Report) -> Result<()> {
        if let Some((path, format)) = &self.output {
            file::replace(path, |file| match format {
                Format::Npy => report.with_array(|array| npy::write(array, file)),
                Format::Safetensors => safetensors::write(&report.tensors(), file),
                Format::Csv => csv::write(file, |sheet| report.rows(sheet)),
            })?;
        }
        if self.json {
            terminal::print_json(&report.json()?)
        } else {
            terminal::print(report.text()?)
        }
    }
}

/// Parses a path, and the format that its ending names.
pub fn by_ending<F: Copy + Send + Sync + 'static>(
    formats: &'static [(&'static str, F)],
    complaint: &'static str,
) -> impl TypedValueParser<Value = (PathBuf, F)> {
    PathBufValueParser::new().try_map(move |path| {
        let ending = path.extension().unwrap_or_default();
        let format = formats.iter().find(|(name, _)| ending.eq_ignore_ascii_case(name));
        format.map(|&(_, format)| (path, format)).ok_or(complaint)
    })
}
