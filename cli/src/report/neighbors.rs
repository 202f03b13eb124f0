//! The nearest codes to each query.

use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::value::{Value, values};
use crate::output::{Report, grid, table};
use anyhow::Result;
use serde::Serialize;
use std::iter::once;
use twinops::{Neighbors, Tensor, View};

const MAX_ROWS: usize = 32;
const MAX_COLUMNS: usize = 10;

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    ids: Nested<'a>,
    distances: Nested<'a>,
}

impl Report for Neighbors {
    fn text(&self) -> Result<String> {
        let (queries, k) = (self.ids.shape()[0], self.ids.shape()[1]);
        let shown = k.min(MAX_COLUMNS);
        let row = |query: Option<usize>| {
            let Some(query) = query else { return Ok(vec!["...".to_owned()]) };
            let first =
                |of: &Tensor| Value::all(&*of.slice(0, query..=query, 1)?.slice(1, ..shown, 1)?);
            let cells =
                first(&self.ids)?.into_iter().zip(first(&self.distances)?).map(|pair| match pair {
                    (Value::Int(-1), _) => "-".to_owned(),
                    (id, distance) => format!("{id} ({distance})"),
                });
            let rest = (shown < k).then(|| "...".to_owned());
            anyhow::Ok(once(format!("[{query}]")).chain(cells).chain(rest).collect())
        };
        let rows =
            grid::ends(queries, MAX_ROWS).into_iter().map(row).collect::<Result<Vec<_>>>()?;
        let device = self.ids.device();
        let title =
            format!("a row for each query, with id (distance) of its {k} nearest, on {device}");
        Ok(once(title).chain(table::banded(&rows)).collect::<Vec<_>>().join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let device = self.ids.device().to_string();
        Ok(Json { device, ids: Nested(&self.ids), distances: Nested(&self.distances) })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("ids".into(), self.ids.view()), ("distances".into(), self.distances.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["query", "rank", "id", "distance"])?;
        let k = self.ids.shape()[1] as i128;
        for (index, (id, distance)) in (0..).zip(values(&self.ids)?.zip(values(&self.distances)?)) {
            let row = [Value::Int(index / k), Value::Int(index % k), id?, distance?];
            row.into_iter().try_for_each(|value| sheet.value(value))?;
            sheet.end_row()?;
        }
        Ok(())
    }
}
