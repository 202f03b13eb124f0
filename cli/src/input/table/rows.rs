//! The rows of a table that are not blank, with their line numbers.

use super::spaces::{self, SPACES};
use anyhow::{Result, ensure};
use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{Chain, Cursor, Read, Take};

const MAX_ROW_BYTES: u64 = 4 << 20;
/// A row that is added after the last. The parser accepts a quote that is never closed, but then
/// this row does not arrive.
const END: &[u8] = b"\xffend";

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// CR or LF. The CR of a CRLF is trimmed like a space.
    pub line_end: u8,
}

pub struct Rows<R> {
    parser: csv::Reader<Take<Chain<R, Cursor<Vec<u8>>>>>,
    dialect: Dialect,
    record: ByteRecord,
    /// Where the current row starts, from 1.
    pub line: u64,
    /// The first and last line of the first row that [swallows others](Self::watch_quotes).
    pub swallowed: Option<[u64; 2]>,
}

/// The file as UTF-8, if it has a byte-order mark; else as it is.
pub fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

impl<R: Read> Rows<R> {
    pub fn new(text: R, dialect: Dialect) -> Self {
        let Dialect { delimiter, line_end } = dialect;
        let end = Cursor::new([&[line_end], END, &[line_end]].concat());
        let parser = ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(Terminator::Any(line_end))
            .quoting(delimiter != SPACES)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.chain(end).take(0));
        Self { parser, dialect, record: ByteRecord::new(), line: 0, swallowed: None }
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.parser.get_mut().set_limit(MAX_ROW_BYTES);
            let found = self.parser.read_byte_record(&mut self.record)?;
            let (position, bytes) = (self.parser.position(), self.record.as_slice());
            if !found || bytes == END {
                return Ok(false);
            }
            let (previous, is_open) = (self.line, bytes.trim_ascii_end().ends_with(END));
            self.line = match self.dialect.line_end {
                b'\n' => {
                    let inside = bytes.iter().filter(|&&byte| byte == b'\n').count();
                    position.line() - inside as u64 - u64::from(!is_open)
                }
                _ => position.record(),
            };
            ensure!(
                self.parser.get_ref().limit() > 0,
                "the row after line {previous} is past the limit of {MAX_ROW_BYTES} bytes; \
                 is a quote not closed?"
            );
            ensure!(!is_open, "a quote in the row on line {} is never closed", self.line);
            if self.dialect.delimiter == SPACES {
                self.record = spaces::split(&self.record);
            }
            if self.filled() > 0 {
                return Ok(true);
            }
        }
    }

    /// Notices a row whose lines could mostly be rows of `width` cells, as between two stray quotes.
    pub fn watch_quotes(&mut self, width: usize) {
        let Dialect { delimiter, line_end } = self.dialect;
        if self.swallowed.is_none() && self.record.as_slice().contains(&line_end) {
            let text = bstr::join([delimiter], &self.record);
            let lines = || text.split(|&byte| byte == line_end);
            let filled = || lines().filter(|line| !line.trim_ascii().is_empty());
            let full =
                filled().filter(|line| line.split_str(&[delimiter]).count() >= width).count();
            let last = self.line + lines().count() as u64 - 1;
            self.swallowed =
                (full > 1 && 4 * full > 3 * filled().count()).then_some([self.line, last]);
        }
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled(&self) -> usize {
        (0..self.width()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// Without spaces around it. Past the end of the row, it is empty.
    pub fn cell(&self, index: usize) -> &[u8] {
        let raw = self.record.get(index).unwrap_or_default();
        // After a space, the parser takes quotes for text.
        match (raw.first(), raw.trim_ascii()) {
            (Some(b' '), [b'"', quoted @ .., b'"']) => quoted.trim_ascii(),
            (_, cell) => cell,
        }
    }
}
