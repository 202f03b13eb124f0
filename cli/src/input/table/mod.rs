//! A column of a table of text. One pass checks it and finds its length and dtype; its values are
//! parsed again when they are read, so that none are held.

mod cell;
mod classes;
mod ids;
mod layout;
mod rows;
mod sample;
mod spaces;
mod survey;

use super::array::{Array, Pieces, Storage, Stored};
use crate::output::terminal::{note, one_line};
use crate::progress;
use anyhow::{Context, Result, ensure};
use cell::{Number, class_name, loosely};
pub use classes::share_class_names;
pub use ids::note_unlike_ids;
use layout::Layout;
use rows::{Rows, decoded};
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use survey::Survey;
use twinops::DType;

const PIECE_BYTES: usize = 1 << 16;

/// What a column's cells are read as.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    Numbers,
    /// Empty cells are left out.
    NumbersOrGaps,
    /// Whole numbers, or names.
    Classes {
        /// Whether another column of the file is read too, which shows that it has several.
        shares_table: bool,
    },
}

pub struct Column {
    layout: Layout,
    /// For classes: each one, with the first line that has it. Many numbers are not all listed.
    seen: HashMap<String, u64>,
    /// The number of each class, if they go by names.
    numbering: Option<HashMap<String, i64>>,
}

pub fn is_one(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["csv", "tsv", "tab", "txt"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// Visits a column's cells as text. A first row that seems a header is data if its cell `is_data`.
pub fn for_each_cell(
    path: &Path,
    selector: Option<&str>,
    is_data: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let mut layout =
        Layout::find(decoded(File::open(path)?), selector, Cells::Classes { shares_table: true })?;
    if layout.name.take_if(|name| is_data(name)).is_some() {
        layout.first_line -= 1;
    }
    let mut rows = Rows::new(decoded(File::open(path)?), layout.dialect);
    while let Some((line, cell)) = layout.next_cell(&mut rows)? {
        visit(cell).with_context(|| layout.place(line))?;
    }
    Ok(())
}

pub fn open(path: &Path, selector: Option<&str>, cells: Cells) -> Result<Array> {
    let layout = Layout::find(decoded(File::open(path)?), selector, cells)?;
    let progress = progress::bar("checking", path.metadata()?.len());
    let mut rows = Rows::new(decoded(progress.wrap_read(File::open(path)?)), layout.dialect);
    let (mut survey, mut last_row) = (Survey::new(cells), (0, Vec::new()));
    let mut read_all = || {
        while let Some((line, cell)) = layout.next_cell(&mut rows)? {
            survey.add(line, cell).with_context(|| layout.place(line))?;
            last_row.0 = line;
            rows.cell(0).clone_into(&mut last_row.1);
        }
        anyhow::Ok(())
    };
    let (outcome, file) = (read_all(), one_line(path.display()));
    progress.finish_and_clear();
    // Said first, as it may be the cause of an error.
    if let Some([first, last]) = rows.swallowed {
        note(format_args!(
            "{file}: a quote on line {first} runs on to line {last}, so those lines are read as \
             one row; if they are rows of their own, remove the stray quotes"
        ));
    }
    outcome?;
    survey.check_whole(layout.dialect.delimiter)?;

    let is_total = ["total", "totals", "grandtotal", "sum"]
        .contains(&loosely(&String::from_utf8_lossy(&last_row.1)).as_str());
    let total =
        is_total.then(|| format!("line {} looks like totals, but is read as data", last_row.0));
    for remark in [layout.doubt.clone(), survey.gaps(), total].into_iter().flatten() {
        note(format_args!("{file}: {remark}"));
    }
    let stored = Stored::plain(survey.dtype(), vec![survey.len]);
    let column = Column { layout, seen: survey.classes, numbering: None };
    Array::new(path, selector, stored, Storage::Column(Box::new(column)))
}

impl Layout {
    /// The line of the next row of data, and its cell in the column.
    fn next_cell<'a>(&self, rows: &'a mut Rows<impl Read>) -> Result<Option<(u64, &'a str)>> {
        let [least, most] = self.widths;
        loop {
            if !rows.advance()? {
                return Ok(None);
            }
            rows.watch_quotes(least);
            // In a full row of several cells, it is part of the data.
            let is_comment = match self.dialect.delimiter {
                spaces::SPACES => rows.cell(0) == b"#" && rows.width() != most,
                _ => rows.cell(0).starts_with(b"# ") && (rows.width() < least || most == 1),
            };
            if rows.line >= self.first_line && !is_comment {
                break;
            }
        }
        let (line, width) = (rows.line, rows.width());
        ensure!(
            width >= least && (width <= most || rows.filled() <= most),
            "line {line} does not fit the table: its cells number {width}, not {least}"
        );
        let cell = str::from_utf8(rows.cell(self.column)).ok().with_context(|| {
            format!("{}: the text is not UTF-8; save the table as CSV in UTF-8", self.place(line))
        })?;
        Ok(Some((line, cell.trim())))
    }

    fn place(&self, line: u64) -> String {
        let name = self.name.as_ref().map(|name| format!(" ({name:?})")).unwrap_or_default();
        format!("line {line}, column {}{name}", self.column + 1)
    }
}

impl Column {
    pub fn pieces(&self, path: &Path, dtype: DType) -> Result<Pieces<'_>> {
        let mut rows = Rows::new(decoded(File::open(path)?), self.layout.dialect);
        let mut next = move || {
            let mut piece = Vec::with_capacity(PIECE_BYTES);
            while piece.len() < PIECE_BYTES
                && let Some((_, cell)) = self.layout.next_cell(&mut rows)?
            {
                if !cell.is_empty() {
                    piece.extend(self.encode(cell, dtype).context("it changed while being read")?);
                }
            }
            Ok((!piece.is_empty()).then_some(piece))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn encode(&self, cell: &str, dtype: DType) -> Option<[u8; 8]> {
        Some(match &self.numbering {
            Some(numbering) => {
                numbering.get(cell).or_else(|| numbering.get(&*class_name(cell)))?.to_le_bytes()
            }
            None if dtype == DType::F64 => Number::of(cell)?.real().to_le_bytes(),
            None => Number::of(cell)?.whole()?.to_le_bytes(),
        })
    }

    /// The line and column of a value, found by reading the file again.
    pub fn place_of(&self, path: &Path, index: usize) -> Option<String> {
        let mut rows = Rows::new(decoded(File::open(path).ok()?), self.layout.dialect);
        let mut passed = 0;
        loop {
            let (line, cell) = self.layout.next_cell(&mut rows).ok()??;
            passed += usize::from(!cell.is_empty());
            if passed > index {
                return Some(self.layout.place(line));
            }
        }
    }
}
