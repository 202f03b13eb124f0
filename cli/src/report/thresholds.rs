//! Clipping thresholds.

use super::bars::rounded;
use crate::output::csv::Sheet;
use crate::output::terminal::one_line;
use crate::output::value::{Value, reals};
use crate::output::{Report, table};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use std::iter::once;
use twinops::{Device, Tensor, View};

pub const METHODS: [&str; 4] = ["max", "percentile", "mse", "entropy"];
/// Of each tensor, on the terminal.
const MAX_CHANNELS: usize = 8;

pub struct Thresholds {
    pub device: Device,
    pub bits: u32,
    pub percentile: f64,
    /// By name, with a row for each channel and a column for each of the [`METHODS`].
    pub tensors: Vec<(String, Tensor)>,
}

impl Report for Thresholds {
    fn text(&self) -> Result<String> {
        let mut rows = vec![once("tensor").chain(METHODS).map(String::from).collect::<Vec<_>>()];
        for (name, thresholds) in &self.tensors {
            let (name, channels) = (one_line(name), thresholds.shape()[0]);
            for (channel, row) in
                reals(thresholds)?.chunks(METHODS.len()).take(MAX_CHANNELS).enumerate()
            {
                let cells = row.iter().map(|&value| {
                    if value.is_nan() { "-".into() } else { rounded(value, value * 1e-3) }
                });
                rows.push(
                    once(if channels == 1 { name.clone() } else { format!("{name} [{channel}]") })
                        .chain(cells)
                        .collect(),
                );
            }
            rows.extend(
                (channels > MAX_CHANNELS).then(|| {
                    vec![format!("and {} more; see --json and -o", channels - MAX_CHANNELS)]
                }),
            );
        }
        let title = format!(
            "thresholds for {} bits and the percentile {}, on {}",
            self.bits, self.percentile, self.device
        );
        Ok(once(title).chain(table::with_text_in(&[0], rows)).collect::<Vec<_>>().join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let mut fields = json!({"device": self.device.to_string(), "bits": self.bits, "percentile": self.percentile});
        for (name, thresholds) in &self.tensors {
            let values = reals(thresholds)?;
            for (column, method) in METHODS.into_iter().enumerate() {
                fields["tensors"][name][method] =
                    values.iter().skip(column).step_by(METHODS.len()).copied().collect();
            }
        }
        Ok(fields)
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        self.tensors.iter().map(|(name, thresholds)| (name.clone(), thresholds.view())).collect()
    }

    /// Every tensor's rows, one after another.
    fn with_array(&self, save: impl FnOnce(&Tensor) -> Result<()>) -> Result<()> {
        let values = self
            .tensors
            .iter()
            .map(|(_, thresholds)| reals(thresholds))
            .collect::<Result<Vec<_>>>()?
            .concat();
        save(&*View::from_slice(&values, &[values.len() / METHODS.len(), METHODS.len()])?)
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["tensor", "channel"].into_iter().chain(METHODS))?;
        for (name, thresholds) in &self.tensors {
            for (channel, row) in (0..).zip(reals(thresholds)?.chunks(METHODS.len())) {
                sheet.text(name)?;
                once(Value::Int(channel))
                    .chain(row.iter().copied().map(Value::Double))
                    .try_for_each(|value| sheet.value(value))?;
                sheet.end_row()?;
            }
        }
        Ok(())
    }
}
