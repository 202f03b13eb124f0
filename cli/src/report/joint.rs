//! Counts with several axes: of several coordinates, or of each slice of one tensor.

use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::value::{Value, values};
use crate::output::{Report, grid};
use anyhow::Result;
use serde::Serialize;
use twinops::{Tensor, View};

pub struct Joint {
    /// The slices' axes, if any, and then an axis for each coordinate.
    pub counts: Tensor,
    /// Of each coordinate. Edges have the slices' axes too if each slice has its own.
    pub edges: Vec<Tensor>,
    pub names: Vec<String>,
}

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    counts: Nested<'a>,
    edges: Vec<Nested<'a>>,
}

impl Joint {
    pub fn title(&self) -> String {
        let of_slices = if self.slice_rank() > 0 { "each slice of " } else { "" };
        format!("the histogram of {of_slices}{}", self.names.join(" by "))
    }

    fn slice_rank(&self) -> usize {
        self.counts.shape().len() - self.edges.len()
    }
}

impl Report for Joint {
    fn text(&self) -> Result<String> {
        let mut lines = vec![self.title()];
        for (name, edges) in
            self.names.iter().zip(&self.edges).filter(|(_, edges)| edges.shape().len() == 1)
        {
            let (bins, end) =
                (edges.len() - 1, |at| anyhow::Ok(Value::all(&*edges.slice(0, at..=at, 1)?)?[0]));
            lines.push(format!("{name}: {bins} bins from {} to {}", end(0)?, end(bins)?));
        }
        lines.push(grid::render(&self.counts)?);
        Ok(lines.join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let edges = self.edges.iter().map(Nested).collect();
        Ok(Json { device: self.counts.device().to_string(), counts: Nested(&self.counts), edges })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        let edges =
            self.edges.iter().enumerate().map(|(k, edges)| (format!("edges_{k}"), edges.view()));
        [("counts".into(), self.counts.view())].into_iter().chain(edges).collect()
    }

    /// A row for each cell: its slice's number, its bin's edges on each coordinate, and its count.
    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        let bins = &self.counts.shape()[self.slice_rank()..];
        let heads: Vec<_> =
            (0..bins.len()).flat_map(|k| [format!("from_{k}"), format!("to_{k}")]).collect();
        let slice_head = (self.slice_rank() > 0).then_some("slice");
        sheet.header(
            slice_head.into_iter().chain(heads.iter().map(String::as_str)).chain(["count"]),
        )?;
        let edges = self.edges.iter().map(Value::all).collect::<Result<Vec<_>>>()?;
        for (cell, count) in values(&self.counts)?.enumerate() {
            let slice = cell / bins.iter().product::<usize>();
            slice_head.iter().try_for_each(|_| sheet.value(Value::Int(slice as i128)))?;
            for (k, edges) in edges.iter().enumerate() {
                let bin = cell / bins[k + 1..].iter().product::<usize>() % bins[k];
                let first = (slice * (bins[k] + 1)) % edges.len() + bin;
                edges[first..first + 2].iter().try_for_each(|&edge| sheet.value(edge))?;
            }
            sheet.value(count?)?;
            sheet.end_row()?;
        }
        Ok(())
    }
}
