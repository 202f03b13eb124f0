//! A result that is just a tensor.

use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::{Report, grid};
use anyhow::Result;
use serde::Serialize;
use twinops::{Tensor, View};

pub struct Elements(pub Tensor);

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    dtype: &'a str,
    shape: &'a [usize],
    values: Nested<'a>,
}

impl Report for Elements {
    fn text(&self) -> Result<String> {
        grid::render(&self.0)
    }

    fn json(&self) -> Result<impl Serialize> {
        let (device, dtype) = (self.0.device().to_string(), self.0.dtype().name());
        Ok(Json { device, dtype, shape: self.0.shape(), values: Nested(&self.0) })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("values".into(), self.0.view())]
    }

    /// The last axis runs across, unless it is the only one.
    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        let width = if let [_, .., last] = self.0.shape() { *last } else { 1 };
        sheet.tensor(&self.0, width, &[])
    }
}
