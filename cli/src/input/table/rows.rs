//! The rows of a table that are not blank, with their line numbers.

use super::spaces::{self, SPACES};
use crate::input::{json_lines, text::Text};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use std::io::{Chain, Cursor, Read, Take};

pub const MAX_ROW_BYTES: u64 = 4 << 20;
/// A row that is added after the last. The parser accepts a quote that is never closed, but then
/// this row does not arrive.
const END: &[u8] = b"\xffend";

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub delimiter: u8,
    /// CR or LF. The CR of a CRLF is trimmed like a space.
    pub line_end: u8,
}

pub struct Rows<'a> {
    parser: csv::Reader<Take<Chain<Text<'a>, Cursor<Vec<u8>>>>>,
    dialect: Dialect,
    /// With any, each line is a JSON object.
    keys: &'a [String],
    record: ByteRecord,
    /// The line ends inside the current row.
    pub breaks: u64,
    /// Where the current row starts, from 1.
    pub line: u64,
    /// The first and last line of the first row that [swallows others](Self::watch_quotes).
    pub swallowed: Option<[u64; 2]>,
}

impl<'a> Rows<'a> {
    pub fn new(text: Text<'a>, dialect: Dialect, keys: &'a [String]) -> Self {
        let Dialect { delimiter, line_end } = dialect;
        let end = Cursor::new([&[line_end], END, &[line_end]].concat());
        let parser = ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(Terminator::Any(line_end))
            .quoting(delimiter != SPACES)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(text.chain(end).take(0));
        Self {
            parser,
            dialect,
            keys,
            record: ByteRecord::new(),
            breaks: 0,
            line: 0,
            swallowed: None,
        }
    }

    /// Moves to the next row, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.parser.get_mut().set_limit(MAX_ROW_BYTES);
            let (before, line_end) = (self.parser.position().line(), self.dialect.line_end);
            let found = self.parser.read_byte_record(&mut self.record)?;
            let (position, bytes) = (self.parser.position(), self.record.as_slice());
            if !found || bytes == END {
                return Ok(false);
            }
            let (previous, is_open) = (self.line, bytes.trim_ascii_end().ends_with(END));
            let is_one_line = line_end == b'\n' && position.line() == before + 1;
            self.breaks = if is_one_line { 0 } else { bytes.find_iter(&[line_end]).count() as u64 };
            self.line = match line_end {
                b'\n' => position.line() - self.breaks - u64::from(!is_open),
                _ => position.record(),
            };
            ensure!(
                self.parser.get_ref().limit() > 0,
                "the row after line {previous} is past the limit of {MAX_ROW_BYTES} bytes{}",
                if self.keys.is_empty() { "; is a quote not closed?" } else { "" }
            );
            ensure!(!is_open, "a quote in the row on line {} is never closed", self.line);
            if !self.keys.is_empty() && !bytes.trim_ascii().is_empty() {
                let place = || format!("line {}", self.line);
                self.record = json_lines::cells(bytes, self.keys).with_context(place)?;
                return Ok(true);
            } else if self.dialect.delimiter == SPACES {
                self.record = spaces::split(&self.record);
            }
            let first = self.record.as_slice().first();
            if first.is_some_and(u8::is_ascii_alphanumeric) || self.filled() > 0 {
                return Ok(true);
            }
        }
    }

    /// Notices a row whose lines could mostly be rows of `width` cells, as between two stray quotes.
    pub fn watch_quotes(&mut self, width: usize) {
        let Dialect { delimiter, line_end } = self.dialect;
        if self.swallowed.is_none() {
            let text = bstr::join([delimiter], &self.record);
            let lines =
                || text.split(|&it| it == line_end).filter(|it| !it.trim_ascii().is_empty());
            let full = lines().filter(|line| line.split_str(&[delimiter]).count() >= width).count();
            let are_rows = full > 1 && 4 * full > 3 * lines().count();
            self.swallowed = are_rows.then_some([self.line, self.line + self.breaks]);
        }
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled(&self) -> usize {
        (0..self.width()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn texts(&self) -> Vec<String> {
        (0..self.width()).map(|index| self.cell(index).to_str_lossy().trim().into()).collect()
    }

    /// Without spaces around it. Past the end of the row, it is empty.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> &[u8] {
        let raw = self.record.get(index).unwrap_or_default();
        // After a space, the parser takes quotes for text.
        match (raw.first(), raw.trim_ascii()) {
            (Some(b' '), [b'"', quoted @ .., b'"']) => quoted.trim_ascii(),
            (_, cell) => cell,
        }
    }
}
