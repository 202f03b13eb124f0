//! The histograms of all the tensors in a file.

use super::histogram::{self, COLUMNS};
use super::{Bars, Binned};
use crate::output::csv::Sheet;
use crate::output::terminal::one_line;
use crate::output::{Report, table};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::iter::once;
use twinops::{DType, Device, Tensor, View, astype};

/// More than this many get a line each instead of a chart.
const MAX_CHARTS: usize = 6;
const MAX_SPARKLINE: usize = 40;

pub struct Histograms {
    pub device: Device,
    pub bins: usize,
    /// By name. One that has no histogram has the reason.
    pub tensors: Vec<(String, Result<Binned, String>)>,
}

#[derive(Serialize)]
struct Json<'a> {
    tensors: BTreeMap<&'a str, histogram::Json<'a>>,
    failed: BTreeMap<&'a str, &'a str>,
}

impl Histograms {
    fn counted(&self) -> impl Iterator<Item = (&str, &Binned)> {
        self.tensors.iter().filter_map(|(name, binned)| Some((&name[..], binned.as_ref().ok()?)))
    }

    pub fn failed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tensors
            .iter()
            .filter_map(|(name, binned)| Some((&name[..], &binned.as_ref().err()?[..])))
    }

    fn charts(&self) -> Result<String> {
        let chart =
            |(name, binned): (&str, &Binned)| Ok(format!("{}: {}", one_line(name), binned.text()?));
        Ok(self.counted().map(chart).collect::<Result<Vec<_>>>()?.join("\n\n"))
    }

    fn overview(&self) -> Result<String> {
        let row = |(name, binned): (&str, &Binned)| {
            let bars = Bars::new(&binned.histogram, MAX_SPARKLINE)?;
            let (from, to) = (bars.edge(0), bars.edge(bars.counts.len()));
            let counted = binned.counted().to_string();
            Ok(vec![one_line(name), binned.summary.clone(), counted, from, bars.sparkline(), to])
        };
        let heads = ["tensor", "", "counted", "from", "", "to"].map(String::from).to_vec();
        let rows = once(Ok(heads)).chain(self.counted().map(row)).collect::<Result<Vec<_>>>()?;
        let title = format!("{} tensors in {} bins on {}", rows.len() - 1, self.bins, self.device);
        let mut lines = table::with_text_in(&[0, 1, 4, 5], rows.clone());
        if !table::fits(&lines) {
            let name_and_chart = |row: &Vec<String>| [&row[..1], &row[3..]].concat();
            lines = table::with_text_in(&[0, 2, 3], rows.iter().map(name_and_chart));
        }
        Ok(format!("{title}\n{}", lines.join("\n")))
    }
}

impl Report for Histograms {
    fn text(&self) -> Result<String> {
        if self.counted().count() > MAX_CHARTS { self.overview() } else { self.charts() }
    }

    fn json(&self) -> Result<impl Serialize> {
        let tensors = self.counted().map(|(name, binned)| (name, binned.fields())).collect();
        Ok(Json { tensors, failed: self.failed().collect() })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        let parts = self.counted().flat_map(|(name, binned)| {
            binned.tensors().into_iter().map(move |(part, view)| (format!("{name}.{part}"), view))
        });
        parts.collect()
    }

    /// A row of counts for each tensor. One that failed keeps its row, filled with -1.
    fn with_array(&self, save: impl FnOnce(&Tensor) -> Result<()>) -> Result<()> {
        let dtype = self.counted().next().map_or(DType::I64, |(_, it)| it.histogram.counts.dtype());
        let mut all = Tensor::zeros(&Device::cpu(), dtype, &[self.tensors.len(), self.bins])?;
        let failed = astype(View::from_slice(&[-1i64], &[])?, dtype)?;
        for (row, (_, binned)) in self.tensors.iter().enumerate() {
            let counts = binned.as_ref().map_or(&failed, |binned| &binned.histogram.counts);
            all.view_mut().slice(0, row..=row, 1)?.copy_from(counts)?;
        }
        save(&all)
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(once("tensor").chain(COLUMNS))?;
        self.counted().try_for_each(|(name, binned)| binned.bins(Some(name), sheet))
    }
}
