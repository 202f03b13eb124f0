//! The first rows of a table, and what they suggest about it.

use super::cell::{Number, class_name, loosely};
use super::rows::{Dialect, Rows};
use super::spaces::SPACES;
use anyhow::{Result, ensure};
use bstr::ByteSlice;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::Read;

const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_ROWS: usize = 200;
/// Of those that fit equally well the first wins, as a comma may be a decimal mark.
pub const DELIMITERS: &[u8] = b"\t;|,";

/// As one delimiter splits them.
pub struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Row>,
    /// What cut the rows short. It may be due only to the delimiter, or to the sample's end.
    pub fault: Option<String>,
}

pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Sample {
    /// One for each delimiter that the table may have, and one for spaces if they fit better.
    pub fn for_each_delimiter(text: impl Read) -> Result<(Vec<Self>, Option<Self>)> {
        let mut start = Vec::new();
        text.take(SAMPLE_BYTES).read_to_end(&mut start)?;
        ensure!(
            start.find_iter("\0").count() * 4 <= start.len() && !start.starts_with(b"PK\x03\x04"),
            "not a text file, or UTF-16 without a byte-order mark; save it as CSV in UTF-8"
        );
        let line_end =
            if start.contains(&b'\n') || !start.contains(&b'\r') { b'\n' } else { b'\r' };
        let (delimiters, first_line) = match start.strip_prefix(b"sep=") {
            Some([delimiter, b'\r' | b'\n', ..]) => (std::slice::from_ref(delimiter), 2),
            _ => (DELIMITERS, 1),
        };
        let sample = |&delimiter| Self::read(&start, Dialect { delimiter, line_end }, first_line);
        let samples: Vec<_> = delimiters.iter().map(sample).collect();
        let spaced = (first_line == 1).then(|| sample(&SPACES));
        let spaced = spaced.filter(|spaced| spaced.outdoes(Self::best(&samples), &start));
        Ok((samples, spaced))
    }

    pub fn best(samples: &[Self]) -> &Self {
        let best = samples.iter().min_by_key(|sample| Reverse(sample.regularity()));
        best.expect("there is a delimiter")
    }

    fn read(text: &[u8], dialect: Dialect, first_line: u64) -> Self {
        let mut reader = Rows::new(Box::new(text), dialect, &[]);
        let (mut rows, mut fault) = (Vec::new(), None);
        while rows.len() < SAMPLE_ROWS
            && reader.advance().map_err(|error| fault = Some(error.to_string())) == Ok(true)
        {
            let mut cells = reader.texts();
            if dialect.delimiter == SPACES && cells.len() > 1 && cells[0] == "#" {
                // As with a delimiter, the mark of a comment belongs to its first cell.
                cells[0] = format!("# {}", cells.remove(1));
            }
            if reader.line >= first_line {
                rows.push(Row { line: reader.line, cells });
            }
        }
        Self { dialect, rows, fault }
    }

    /// The most common width, and how many rows have it.
    pub fn usual_width(&self) -> (usize, usize) {
        let count = |width| self.rows.iter().filter(|row| row.cells.len() == width).count();
        let widths = self.rows.iter().map(|row| (row.cells.len(), count(row.cells.len())));
        widths.max_by_key(|&(width, count)| (count, width)).unwrap_or((1, 0))
    }

    /// How many rows the delimiter splits alike.
    pub fn regularity(&self) -> usize {
        let is_decimal = |row: &Row| Number::of(&row.cells.join(",")).is_some();
        // A header over one column of numbers with decimal commas.
        let is_one_column = matches!(&self.rows[..], [top, below @ ..]
            if self.dialect.delimiter == b',' && top.cells.len() == 1 && below.iter().all(is_decimal));
        let (width, count) = self.usual_width();
        if width == 1 || is_one_column { 0 } else { count }
    }

    /// The rows from the header on, without titles and notes above it.
    pub fn body(&self) -> &[Row] {
        let (width, _) = self.usual_width();
        let usual = self.rows.iter().filter(|row| row.cells.len() == width);
        let columns = usual.map(Row::filled).fold(1, usize::max);
        let is_preamble = |row: &&Row| {
            let is_wordy = self.dialect.delimiter == SPACES && row.cells.len() > columns;
            let is_note =
                (row.cells.len() < columns || is_wordy) && Number::of(&row.cells[0]).is_none();
            is_note || (columns > 1 && row.is_title())
        };
        &self.rows[self.rows.iter().take_while(is_preamble).count()..]
    }
}

impl Row {
    /// The width without the empty cells at the end.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_title(&self) -> bool {
        self.filled() == 1 && Number::of(&self.cells[0]).is_none()
    }

    /// Whether it is a title over a table of one column, where width cannot tell it from a header.
    pub fn is_above_one_column(&self, rest: &[Row]) -> bool {
        let [header, below @ ..] = rest else { return false };
        let stands_apart = header.line > self.line + 1
            && below.first().is_some_and(|first| first.line == header.line + 1);
        self.is_title()
            && rest.iter().all(|row| row.filled() == 1)
            && (header.heads_numbers(below) || (stands_apart && header.is_unlike(below)))
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| Number::of(cell).is_some())
    }

    /// Whether it has what a header seldom does: a number, even a mistyped or a missing one, or the name
    /// of a file like that in the `next` row.
    pub fn may_be_data(&self, next: &Self) -> bool {
        let is_botched = |cell: &String| {
            let word = loosely(cell);
            word.starts_with(|c: char| c.is_ascii_digit())
                || (!cell.is_empty() && ["", "na", "null", "none"].contains(&word.as_str()))
                || (cell.starts_with('#') && cell.ends_with(['!', '?']))
        };
        let end_alike = |(a, b): (&String, &String)| {
            a.rsplit_once('.').zip(b.rsplit_once('.')).is_some_and(|(a, b)| a.1 == b.1)
        };
        self.has_number()
            || self.cells.iter().any(is_botched)
            || self.cells.iter().zip(&next.cells).any(end_alike)
    }

    /// A cell as a header. `numpy.savetxt` writes the header as a comment.
    pub fn name(&self, column: usize) -> &str {
        self.cells[column].strip_prefix("# ").unwrap_or(&self.cells[column])
    }

    /// Those spelled exactly so, or else in another case.
    pub fn columns_named(&self, name: &str) -> Vec<usize> {
        let matching = |spell: fn(&str) -> String| {
            let (columns, name) = (0..self.cells.len(), spell(name));
            columns.filter(|&column| spell(self.name(column)) == name).collect::<Vec<_>>()
        };
        let exact = matching(str::to_owned);
        if exact.is_empty() { matching(|name| class_name(name).to_lowercase()) } else { exact }
    }

    /// Whether it has text above a column of numbers, or pandas' empty corner above the index.
    pub fn heads_numbers(&self, below: &[Row]) -> bool {
        self.cells.iter().enumerate().any(|(column, top)| {
            let cells = below.iter().filter_map(|row| row.cells.get(column));
            let mut cells = cells.filter(|cell| !cell.is_empty()).peekable();
            let is_name = if top.is_empty() { column == 0 } else { Number::of(top).is_none() };
            is_name && cells.peek().is_some() && cells.all(|cell| Number::of(cell).is_some())
        })
    }

    /// Whether it is all text that comes nowhere else.
    pub fn is_unlike(&self, below: &[Row]) -> bool {
        let names = &self.cells[..self.filled()];
        let unique: HashSet<_> = names.iter().collect();
        unique.len() == names.len()
            && !self.has_number()
            && !below.iter().flat_map(|row| &row.cells).any(|cell| unique.contains(cell))
    }
}
