//! Columns of text.

use comfy_table::{CellAlignment, Table, presets};

/// The space between columns.
pub const GAP: usize = 2;

/// The rows' lines, with each column aligned to the right.
pub fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    with_text_in(&[], rows)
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
