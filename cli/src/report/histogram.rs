//! One input's histogram.

use super::Bars;
use crate::output::Report;
use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::value::values;
use anyhow::Result;
use serde::Serialize;
use twinops::{Histogram, Outliers, View};

const MAX_ROWS: usize = 64;
pub const COLUMNS: [&str; 3] = ["from", "to", "count"];

pub struct Binned {
    /// Of the input, as are the next two.
    pub summary: String,
    pub dtype: &'static str,
    pub shape: Vec<usize>,
    pub histogram: Histogram,
    pub outliers: Outliers,
}

#[derive(Serialize)]
pub struct Json<'a> {
    device: String,
    dtype: &'a str,
    shape: &'a [usize],
    counts: Nested<'a>,
    edges: Nested<'a>,
    nan: u64,
    underflow: u64,
    overflow: u64,
}

impl Binned {
    pub fn counted(&self) -> u64 {
        let Outliers { nan, underflow, overflow, .. } = self.outliers;
        self.shape.iter().product::<usize>() as u64 - nan - underflow - overflow
    }

    /// Such as `191 of 200 values counted (5 below, 4 above)`.
    pub fn tally(&self) -> String {
        let Outliers { nan, underflow, overflow, .. } = self.outliers;
        let len = self.shape.iter().product::<usize>() as u64;
        let counted = format!("{} of {len} values counted", self.counted());
        let kinds = [(underflow, "below"), (overflow, "above"), (nan, "NaN")].into_iter();
        let left: Vec<_> = kinds
            .filter(|kind| kind.0 > 0)
            .map(|(count, kind)| format!("{count} {kind}"))
            .collect();
        if left.is_empty() { counted } else { format!("{counted} ({})", left.join(", ")) }
    }

    pub(super) fn fields(&self) -> Json<'_> {
        let (Histogram { counts, edges, .. }, outliers) = (&self.histogram, &self.outliers);
        Json {
            device: counts.device().to_string(),
            dtype: self.dtype,
            shape: &self.shape,
            counts: Nested(counts),
            edges: Nested(edges),
            nan: outliers.nan,
            underflow: outliers.underflow,
            overflow: outliers.overflow,
        }
    }

    /// A row for each bin, which starts with `name` if there is one.
    pub(super) fn bins(&self, name: Option<&str>, sheet: &mut Sheet) -> Result<()> {
        let Histogram { counts, edges, .. } = &self.histogram;
        for ((from, to), count) in values(edges)?.zip(values(edges)?.skip(1)).zip(values(counts)?) {
            name.into_iter().try_for_each(|name| sheet.text(name))?;
            [from?, to?, count?].into_iter().try_for_each(|value| sheet.value(value))?;
            sheet.end_row()?;
        }
        Ok(())
    }
}

impl Report for Binned {
    fn text(&self) -> Result<String> {
        let (bars, counts) = (Bars::new(&self.histogram, MAX_ROWS)?, &self.histogram.counts);
        let mut title = format!("{} on {}: {}", self.summary, counts.device(), self.tally());
        if bars.bins_per_bar > 1 {
            title +=
                &format!("; a row sums up to {} of the {} bins", bars.bins_per_bar, counts.len());
        }
        Ok(format!("{title}\n{}", bars.lines().join("\n")))
    }

    fn json(&self) -> Result<impl Serialize> {
        Ok(self.fields())
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        let Histogram { counts, edges, .. } = &self.histogram;
        vec![("counts".into(), counts.view()), ("edges".into(), edges.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(COLUMNS)?;
        self.bins(None, sheet)
    }
}
