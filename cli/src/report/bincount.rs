//! How often each int occurs.

use super::{Binned, amount};
use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::value::{Value, reals, values};
use crate::output::{Report, table};
use anyhow::Result;
use serde::Serialize;
use std::iter::once;
use twinops::View;

const MAX_ROWS: usize = 64;
const COLUMNS: [&str; 2] = ["value", "count"];

/// It has a bin for each int from 0.
pub struct Bincount(pub Binned);

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    counts: Nested<'a>,
}

impl Report for Bincount {
    /// Values that never occur are left out. If the others are many, they are shown in runs.
    fn text(&self) -> Result<String> {
        let counts = &self.0.histogram.counts;
        let found = reals(counts)?.into_iter().enumerate().filter(|&(_, count)| count != 0.0);
        let rows: Vec<_> = found
            .take(MAX_ROWS + 1)
            .map(|(value, count)| vec![value.to_string(), amount(count)])
            .collect();
        if rows.len() > MAX_ROWS {
            return self.0.text();
        }
        let lines = table::aligned(once(COLUMNS.map(String::from).to_vec()).chain(rows));
        Ok(format!(
            "{} on {}: {} bins\n{}",
            self.0.summary,
            counts.device(),
            counts.len(),
            lines.join("\n")
        ))
    }

    fn json(&self) -> Result<impl Serialize> {
        let counts = &self.0.histogram.counts;
        Ok(Json { device: counts.device().to_string(), counts: Nested(counts) })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("counts".into(), self.0.histogram.counts.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(COLUMNS)?;
        for (value, count) in (0..).zip(values(&self.0.histogram.counts)?) {
            sheet.value(Value::Int(value))?;
            sheet.value(count?)?;
            sheet.end_row()?;
        }
        Ok(())
    }
}
