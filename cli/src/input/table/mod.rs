//! A column of a table of text. One pass checks it, and spools its values.

mod cell;
mod classes;
mod ids;
mod layout;
mod rows;
mod sample;
mod spaces;
mod survey;

use super::array::{Array, Storage, Stored};
use super::{json_lines, text};
use crate::output::terminal::{note, one_line};
use crate::progress;
use anyhow::{Context, Result, ensure};
pub use cell::{Number, class_name};
pub use classes::{number_classes, share_class_names};
pub use ids::note_unlike_ids;
use layout::Layout;
pub use rows::{MAX_ROW_BYTES, Rows};
use std::path::Path;
use survey::Survey;
use twinops::DType;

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
    pub(super) survey: Survey,
}

pub fn is_one(path: &Path) -> bool {
    text::ends_in(path, &["csv", "tsv", "tab", "txt"]) || json_lines::is_one(path)
}

/// Visits a column's cells and their rows. A first row that seems a header is data if its cell `is_data`.
/// Gives a note on any row that may wrongly have been left out.
pub fn for_each_cell(
    path: &Path,
    selector: Option<&str>,
    is_data: impl Fn(&str) -> bool,
    visit: impl FnMut(&str, &Rows) -> Result<()>,
) -> Result<Option<String>> {
    let layout = Layout::find(path, selector, Cells::Classes { shares_table: true }, &is_data)?;
    layout.for_each_cell(&mut layout.rows(path)?, visit)?;
    Ok(layout.doubt.map(|doubt| format!("{}: {doubt}", one_line(path.display()))))
}

/// The header of a column by its number from 1, if it has one.
pub fn header(path: &Path, number: usize) -> Option<String> {
    Layout::find(path, Some(&number.to_string()), Cells::Numbers, &|_| false).ok()?.name
}

pub fn open(path: &Path, selector: Option<&str>, cells: Cells) -> Result<Array> {
    let (layout, file) =
        (Layout::find(path, selector, cells, &|_| false)?, one_line(path.display()));
    let progress = progress::bar("reading", path.metadata()?.len());
    let mut rows = Rows::new(text::open_with(path, &progress)?, layout.dialect, &layout.keys);
    let (mut survey, mut last_line, mut last_start) = (Survey::default(), 0, Vec::new());
    let outcome = layout.for_each_cell(&mut rows, |cell, row| {
        last_line = row.line;
        row.cell(0).clone_into(&mut last_start);
        survey.add(cells, row.line, cell)
    });
    progress.finish_and_clear();
    // Said first, as it may be the cause of an error.
    if let Some([first, last]) = { rows }.swallowed {
        note(format_args!(
            "{file}: a quote on line {first} runs on to line {last}, so those lines are read as \
             one row; if they are rows of their own, remove the stray quotes"
        ));
    }
    outcome.and_then(|()| survey.check_whole(layout.dialect.delimiter))?;

    let last_start = cell::loosely(&String::from_utf8_lossy(&last_start));
    let total = (["total", "totals", "grandtotal", "sum"].contains(&last_start.as_str()))
        .then(|| format!("line {last_line} looks like totals, but is read as data"));
    let gaps = (survey.gaps).map(|(line, count)| {
        format!("empty cells are left out: {count}, the first on line {line}")
    });
    for remark in [layout.doubt.clone(), gaps, total].into_iter().flatten() {
        note(format_args!("{file}: {remark}"));
    }
    let dtype = if survey.has_reals { DType::F64 } else { DType::I64 };
    let stored = Stored::plain(dtype, vec![survey.values.len]);
    Array::new(path, selector, stored, Storage::Column(Box::new(Column { layout, survey })))
}

impl Layout {
    fn rows(&self, path: &Path) -> Result<Rows<'_>> {
        Ok(Rows::new(text::open(path)?, self.dialect, &self.keys))
    }

    /// Moves to the next row of data, if there is one.
    #[inline]
    fn advance(&self, rows: &mut Rows) -> Result<bool> {
        let [least, most] = self.widths;
        while rows.advance()? {
            if rows.breaks > 0 {
                rows.watch_quotes(least);
            }
            let (line, width) = (rows.line, rows.width());
            // In a full row of several cells, it is part of the data.
            let is_comment = match self.dialect.delimiter {
                spaces::SPACES => width != most && rows.cell(0) == b"#",
                _ => (width < least || most == 1) && rows.cell(0).starts_with(b"# "),
            };
            if line >= self.first_line && !is_comment {
                ensure!(
                    width >= least && (width <= most || rows.filled() <= most),
                    "line {line} does not fit the table: its cells number {width}, not {least}"
                );
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn for_each_cell(
        &self,
        rows: &mut Rows,
        mut visit: impl FnMut(&str, &Rows) -> Result<()>,
    ) -> Result<()> {
        while self.advance(rows)? {
            let cell = str::from_utf8(rows.cell(self.column)).ok();
            let cell = cell.context("the text is not UTF-8; save the table as CSV in UTF-8");
            cell.and_then(|cell| visit(cell::trimmed(cell), rows))
                .with_context(|| self.place(rows.line))?;
        }
        Ok(())
    }

    fn place(&self, line: u64) -> String {
        match (self.keys.first(), &self.name, self.column + 1) {
            (Some(key), ..) => format!("line {line}, key {key:?}"),
            (_, Some(name), column) => format!("line {line}, column {column} ({name:?})"),
            (_, None, column) => format!("line {line}, column {column}"),
        }
    }
}

impl Array {
    /// If it is a table's column that has one.
    pub fn header(&self) -> Option<&str> {
        let Storage::Column(column) = &self.storage else { return None };
        column.layout.name.as_deref()
    }

    /// Whether both are one column or tensor of one file, however each was chosen.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let (Storage::Column(a), Storage::Column(b)) = (&self.storage, &other.storage) else {
            return self.name == other.name;
        };
        (a.layout.column, &a.layout.keys) == (b.layout.column, &b.layout.keys)
            && self.path.canonicalize().ok() == other.path.canonicalize().ok()
    }
}

impl Column {
    /// The line and column of a value, found by reading the file again.
    pub fn place_of(&self, path: &Path, index: usize) -> Option<String> {
        let (layout, mut rows, mut passed) = (&self.layout, self.layout.rows(path).ok()?, 0);
        while passed <= index && layout.advance(&mut rows).ok()? {
            passed +=
                usize::from(!str::from_utf8(rows.cell(layout.column)).ok()?.trim().is_empty());
        }
        Some(layout.place(rows.line))
    }
}
