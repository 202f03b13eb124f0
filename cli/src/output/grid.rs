//! A tensor as rows and columns. The last axis runs across, and each row starts with its index on
//! the other axes.

use super::value::Value;
use super::{table, terminal};
use anyhow::Result;
use std::iter::once;
use twinops::Tensor;

const MAX_ROWS: usize = 32;
const MAX_COLUMNS: usize = 32;
/// How many rows or columns stay at each end when the middle is left out.
const KEPT: usize = 5;
const LEFT_OUT: &str = "...";

/// Where there is no terminal to ask.
const WIDTH: usize = 100;

/// The description of a contiguous tensor, then its elements. The middle rows of a large one are
/// left out, and so are the middle columns that would not fit in a line.
pub fn render(tensor: &Tensor) -> Result<String> {
    let element = |tensor: &Tensor| anyhow::Ok(Value::all(tensor)?[0].to_string());
    let description = format!("{} {:?} on {}", tensor.dtype(), tensor.shape(), tensor.device());
    let Some((&columns, outer)) = tensor.shape().split_last() else {
        return Ok(format!("{description}\n{}", element(tensor)?));
    };
    if tensor.is_empty() {
        return Ok(format!("{description}\n(empty)"));
    }
    let matrix = tensor.reshape(&[tensor.len() / columns, columns])?;
    let cell = |row: usize, column: usize| {
        element(&*matrix.slice(0, row..=row, 1)?.slice(1, column..=column, 1)?)
    };
    let rows = ends(matrix.shape()[0], MAX_ROWS);
    let cells = |columns: &[Option<usize>]| -> Result<Vec<Vec<String>>> {
        let text =
            |at: Option<(usize, usize)>| at.map_or(Ok(LEFT_OUT.into()), |at| cell(at.0, at.1));
        let heads =
            columns.iter().map(|column| column.map_or(LEFT_OUT.into(), |at| format!("[{at}]")));
        let body =
            rows.iter().map(|row| columns.iter().map(|&column| text(row.zip(column))).collect());
        once(Ok(heads.collect())).chain(body).collect()
    };

    let mut grid = cells(&ends(columns, MAX_COLUMNS))?;
    let widest = grid.iter().flatten().map(String::len).fold(1, usize::max);
    let beside = index(outer, matrix.shape()[0] - 1).len() + LEFT_OUT.len() + table::GAP;
    let width = terminal::width().map_or(WIDTH, |width| width.saturating_sub(beside));
    let fitting = (width / (widest + table::GAP)).max(2);
    if fitting < columns.min(MAX_COLUMNS) {
        grid = cells(&ends(columns, fitting))?;
    }
    if !outer.is_empty() {
        let heads = rows.iter().map(|row| row.map_or(LEFT_OUT.into(), |row| index(outer, row)));
        grid.iter_mut()
            .zip(once(String::new()).chain(heads))
            .for_each(|(row, head)| row.insert(0, head));
    }
    Ok(format!("{description}\n{}", table::aligned(grid).join("\n")))
}

/// All of `0..len` if that is within `limit`, or else its two ends with `None` between them.
pub fn ends(len: usize, limit: usize) -> Vec<Option<usize>> {
    if len <= limit {
        return (0..len).map(Some).collect();
    }
    let each = (limit / 2).min(KEPT);
    (0..each).map(Some).chain([None]).chain((len - each..len).map(Some)).collect()
}

/// The index that comes at `position` in row-major order.
fn index(shape: &[usize], mut position: usize) -> String {
    let mut index = vec![0; shape.len()];
    for (coordinate, &len) in index.iter_mut().zip(shape).rev() {
        (*coordinate, position) = (position % len, position / len);
    }
    format!("{index:?}")
}
