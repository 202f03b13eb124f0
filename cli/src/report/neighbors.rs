//! The codes that a search has found for each query.

use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::value::{Value, values};
use crate::output::{Report, grid, table};
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::iter::once;
use twinops::{Device, Tensor, View};

const MAX_ROWS: usize = 32;
const MAX_COLUMNS: usize = 10;

#[derive(Clone, Copy)]
pub enum Kind {
    Distance,
    Similarity,
    Score,
}

pub struct Found {
    pub kind: Kind,
    pub device: Device,
    /// Where each query's matches start. Without them, the others have a row for each query.
    pub limits: Option<Tensor>,
    pub values: Tensor,
    pub ids: Tensor,
}

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    limits: Option<Nested<'a>>,
    ids: Nested<'a>,
    #[serde(flatten)]
    values: BTreeMap<&'a str, Nested<'a>>,
}

impl Found {
    /// For one value, and for several.
    fn words(&self) -> [&'static str; 2] {
        match self.kind {
            Kind::Distance => ["distance", "distances"],
            Kind::Similarity => ["similarity", "similarities"],
            Kind::Score => ["score", "scores"],
        }
    }

    fn starts(&self) -> Result<Vec<usize>> {
        Ok(match &self.limits {
            Some(limits) => {
                limits.to_vec::<i64>()?.into_iter().map(|start| start as usize).collect()
            }
            None => (0..=self.ids.len()).step_by(self.ids.shape()[1]).collect(),
        })
    }
}

impl Report for Found {
    fn text(&self) -> Result<String> {
        let starts = self.starts()?;
        let row = |query: Option<usize>| {
            let Some(query) = query else { return Ok(vec!["...".to_owned()]) };
            let shown = starts[query]..starts[query + 1].min(starts[query] + MAX_COLUMNS);
            let first =
                |of: &Tensor| Value::all(&*of.reshape(&[of.len()])?.slice(0, shown.clone(), 1)?);
            let cells =
                first(&self.ids)?.into_iter().zip(first(&self.values)?).map(|pair| match pair {
                    (Value::Int(-1), _) => "-".to_owned(),
                    (id, Value::Int(distance)) => format!("{id} ({distance})"),
                    (id, value) => format!("{id} ({:.4})", value.real()),
                });
            let rest = (shown.end < starts[query + 1]).then(|| "...".to_owned());
            anyhow::Ok(once(format!("[{query}]")).chain(cells).chain(rest).collect())
        };
        let rows = grid::ends(starts.len() - 1, MAX_ROWS)
            .into_iter()
            .map(row)
            .collect::<Result<Vec<_>>>()?;
        let which = match &self.limits {
            Some(_) => format!("matches, {} in all", self.ids.len()),
            None => format!("{} nearest", self.ids.shape()[1]),
        };
        let title = format!(
            "a row for each query, with id ({}) of its {which}, on {}",
            self.words()[0],
            self.device
        );
        Ok(once(title).chain(table::banded(&rows)).collect::<Vec<_>>().join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let (limits, values) =
            (self.limits.as_ref().map(Nested), [(self.words()[1], Nested(&self.values))].into());
        Ok(Json { device: self.device.to_string(), limits, ids: Nested(&self.ids), values })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        let limits = self.limits.as_ref().map(|limits| ("limits".into(), limits.view()));
        [("ids".into(), self.ids.view()), (self.words()[1].into(), self.values.view())]
            .into_iter()
            .chain(limits)
            .collect()
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["query", "rank", "id", self.words()[0]])?;
        let starts = self.starts()?;
        let places = (0..).zip(starts.windows(2)).flat_map(|(query, ends)| {
            (0..(ends[1] - ends[0]) as i128).map(move |rank| (query, rank))
        });
        for ((query, rank), (id, value)) in
            places.zip(values(&self.ids)?.zip(values(&self.values)?))
        {
            [Value::Int(query), Value::Int(rank), id?, value?]
                .into_iter()
                .try_for_each(|value| sheet.value(value))?;
            sheet.end_row()?;
        }
        Ok(())
    }
}
