//! Columns that runs of spaces separate. Text has spaces too, so they are the last resort.

use super::Cells;
use super::cell::Number;
use super::sample::{DELIMITERS, Row, Sample};
use bstr::ByteSlice;
use csv::ByteRecord;

/// Stands for them as a delimiter. The parser then gives whole lines, to be [`split`].
pub const SPACES: u8 = 0;

/// Quotes count only around whole words of one line, as in tagged text a quote is a word itself.
pub fn split(line: &ByteRecord) -> ByteRecord {
    let mut cells = ByteRecord::new();
    for mut rest in line.iter().map(<[u8]>::trim_ascii) {
        while !rest.is_empty() {
            let is_gap = |at: usize| rest.get(at).is_none_or(u8::is_ascii_whitespace);
            let closes = |&at: &usize| rest[at] == b'"' && is_gap(at + 1);
            let close = (rest[0] == b'"' && !is_gap(1)).then(|| (1..rest.len()).find(closes));
            let (cell, end) = match (close.flatten(), rest.find_byteset(b" \t")) {
                (Some(close), _) => (&rest[1..close], close + 1),
                (None, Some(gap)) => (&rest[..gap], gap),
                (None, None) => (rest, rest.len()),
            };
            cells.push_field(cell);
            rest = rest[end..].trim_ascii_start();
        }
    }
    cells
}

impl Sample {
    /// Whether these spaces explain `text` better than the `best` of the delimiters.
    pub fn outdoes(&self, best: &Self, text: &[u8]) -> bool {
        let lines =
            || text.lines().filter(|line| !line.trim_ascii().is_empty()).take(self.rows.len());
        // It may have split nothing because of a stray quote.
        let is_common = |delimiter| {
            2 * lines().filter(|line| line.contains(delimiter)).count() > self.rows.len()
        };
        let has_decimal_commas = best.dialect.delimiter == b',' && self.is_numbers();
        self.regularity() > 0
            && (has_decimal_commas || (best.regularity() == 0 && !DELIMITERS.iter().any(is_common)))
    }

    /// Whether the first column is the first word of each line, and not all of it.
    pub fn splits_first_column(&self, cells: Cells) -> bool {
        let is_lone_number = |row: &Row| row.cells.len() == 1 && row.has_number();
        match cells {
            Cells::Classes { shares_table } => shares_table || self.is_numbers(),
            _ => !self.rows.iter().any(is_lone_number),
        }
    }

    /// Whether it has rows of several numbers and nothing else, but for a header.
    fn is_numbers(&self) -> bool {
        let is_number =
            |cell: &String| cell.trim_matches(',') == cell && Number::of(cell).is_some();
        let is_full = |row: &Row| row.cells.len() > 1 && row.cells.iter().all(is_number);
        let body = self.body();
        body.last().is_some_and(is_full) && body[1..].iter().all(is_full)
    }
}
