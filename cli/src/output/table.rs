//! Columns of text.

use super::terminal;
use comfy_table::{CellAlignment, Table, presets};

/// The space between columns.
pub const GAP: usize = 2;

/// The rows' lines, with each column aligned to the right.
pub fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    with_text_in(&[], rows)
}

/// Whether none of the lines would wrap.
pub fn fits(lines: &[String]) -> bool {
    terminal::width().is_none_or(|width| widest(lines) <= width)
}

/// Rows that start with their names. Columns that would wrap go below, beside the names again.
pub fn banded(rows: &[Vec<String>]) -> Vec<String> {
    in_bands(rows, terminal::width().unwrap_or(usize::MAX))
}

fn in_bands(rows: &[Vec<String>], width: usize) -> Vec<String> {
    let columns = rows.iter().map(Vec::len).fold(2, usize::max) - 1;
    let cut = |each: usize| {
        let band = |skipped: usize| {
            let part = |row: &Vec<String>| {
                row[..1].iter().chain(row[1..].iter().skip(skipped).take(each)).cloned().collect()
            };
            with_text_in(&[0], rows.iter().map(part))
        };
        (0..columns).step_by(each).map(band).collect::<Vec<_>>().join(&String::new())
    };
    let mut ways = (1..=columns).map(|bands| cut(columns.div_ceil(bands)));
    ways.find(|lines| widest(lines) <= width).unwrap_or_else(|| cut(columns))
}

fn widest(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count()).fold(0, usize::max)
}

/// As [`aligned`], but with those columns to the left.
pub fn with_text_in(columns: &[usize], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((if column.index == 0 { 0 } else { GAP as u16 }, 0));
        if !columns.contains(&column.index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_would_wrap_go_below() {
        let rows = ["x a b c", "y 1 22 3"].map(|row| row.split(' ').map(String::from).collect());
        assert_eq!(in_bands(&rows, 11), ["x  a   b  c", "y  1  22  3"]);
        assert_eq!(in_bands(&rows, 10), ["x  a   b", "y  1  22", "", "x  c", "y  3"]);
        assert_eq!(in_bands(&rows, 2), in_bands(&rows, 11));
    }
}
