//! Finding a table's delimiter, its header and a column, from the start of its file.

use super::Cells;
use super::ids::{id_columns, is_id_name};
use super::rows::Dialect;
use super::sample::{Row, Sample};
use super::spaces::SPACES;
use crate::input::{json_lines, listing::listing, text};
use anyhow::{Context, Error, Result, bail, ensure};
use std::cmp::Reverse;
use std::path::Path;

#[derive(Default)]
pub struct Layout {
    pub dialect: Dialect,
    /// For JSON Lines, those that make the columns.
    pub keys: Vec<String>,
    /// Rows before this line are not data.
    pub first_line: u64,
    /// How many cells a row has, without empty ones at its end, and with them.
    pub widths: [usize; 2],
    pub column: usize,
    /// The column's header, if it has one.
    pub name: Option<String>,
    /// The columns that may identify a row, with their headers.
    pub ids: Vec<(usize, String)>,
    /// A guess that the user should know of.
    pub doubt: Option<String>,
}

impl Layout {
    /// `selector` is a column's name, or its number from 1. A table of one column needs none.
    /// A row is not guessed to be the header if its cell in that column `is_data`.
    pub fn find(
        path: &Path,
        selector: Option<&str>,
        cells: Cells,
        is_data: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let (text, selector) = (text::open(path)?, selector.map(str::trim));
        if json_lines::is_one(path) {
            let keys = json_lines::keys(text, selector, is_id_name)?;
            let (ids, widths) = (keys.iter().cloned().enumerate().collect(), [0, keys.len()]);
            let dialect = Dialect { delimiter: SPACES, line_end: b'\n' };
            return Ok(Self { dialect, keys, ids, widths, ..Self::default() });
        }
        let (samples, spaced) = Sample::for_each_delimiter(text)?;
        let name = selector.filter(|selector| selector.parse::<usize>().is_err());
        let named = |samples| name.and_then(|name| Self::by_name(samples, name).transpose());
        if let Some(layout) = named(&samples).or_else(|| named(spaced.as_slice())) {
            return layout;
        }
        let is_meant = |spaced: &&Sample| match selector {
            None | Some("1") => spaced.splits_first_column(cells),
            _ => name.is_none() || spaced.rows[0].cells.len() > 1,
        };
        let best = spaced.as_ref().filter(is_meant).unwrap_or(Sample::best(&samples));
        let is_even = spaced.as_ref().is_some_and(|it| it.regularity() == it.rows.len());
        let doubt =
            (is_even && selector.is_some() && best.dialect.delimiter != SPACES).then(|| {
                "column 1 is read as whole lines; to split them, add the first line \"sep= \""
                    .into()
            });
        let with_doubt = |layout: Self| Self { doubt: doubt.or(layout.doubt), ..layout };
        Self::by_number(best, selector, is_data).map(with_doubt).map_err(|error| {
            // A quote that is open from the top leaves nothing to find a delimiter or a header in.
            let suspects =
                if best.regularity() == 0 { &samples } else { std::slice::from_ref(best) };
            let mut cut_short = suspects.iter().filter(|sample| sample.body().len() <= 1);
            cut_short.find_map(|sample| sample.fault.clone()).map_or(error, Error::msg)
        })
    }

    /// The header is the first of the widest rows that hold the name.
    fn by_name(samples: &[Sample], name: &str) -> Result<Option<Self>> {
        let rows =
            samples.iter().flat_map(|sample| sample.rows.iter().map(move |row| (sample, row)));
        let found = rows
            .filter(|(_, row)| !row.columns_named(name).is_empty())
            // A title may have more words than a header.
            .filter(|(it, row)| {
                it.dialect.delimiter != SPACES || row.cells.len() == it.usual_width().0
            })
            .min_by_key(|(_, row)| (Reverse(row.cells.len()), row.line));
        let Some((sample, header)) = found else { return Ok(None) };
        let columns = header.columns_named(name);
        if let [a, b, ..] = columns[..] {
            let [a, b] = [a + 1, b + 1];
            bail!("columns {a} and {b} are both called {name:?}; choose one by its number");
        }
        let mut above = sample.rows.iter().take_while(|row| row.line < header.line);
        let doubt = above
            .any(|row| row.filled() == header.filled() && !row.is_title())
            .then(|| format!("the rows above the header on line {} are left out", header.line));
        Ok(Some(Self { doubt, ..Self::new(sample, header, true, columns[0]) }))
    }

    fn by_number(
        sample: &Sample,
        selector: Option<&str>,
        is_data: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let (body, is_titled) = match sample.body() {
            [title, rest @ ..] if title.is_above_one_column(rest) => (rest, true),
            body => (body, false),
        };
        let [top, below @ ..] = body else { bail!("the table is empty") };
        let heads_numbers = top.heads_numbers(below);
        let is_header = heads_numbers || top.is_unlike(below);
        let width =
            below.iter().map(Row::filled).fold(top.filled(), usize::max).min(top.cells.len());
        let listing = || {
            let name = |index| if is_header { top.name(index) } else { "" };
            let names: Vec<_> = (0..width).map(name).collect();
            let wanted = selector.filter(|name| is_header && name.parse::<usize>().is_err());
            let lines = listing(&names, wanted, |index| format!("{}  {}", index + 1, names[index]));
            let header = if is_header { "" } else { "no header, and " };
            let is_garbled =
                top.cells.iter().any(|cell| cell.contains(char::REPLACEMENT_CHARACTER));
            let encoding =
                if is_garbled { "is not UTF-8 (save it as CSV in UTF-8), and " } else { "" };
            format!("the table {encoding}has {header}the columns{lines}")
        };
        let numbered = selector.and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let column = match selector {
            None if width == 1 => 0,
            None => bail!("choose a column with FILE:COLUMN; {}", listing()),
            Some(selector) => {
                let named = top.columns_named(selector).into_iter().find(|_| is_header);
                (named.or(numbered).filter(|&column| column < width))
                    .with_context(|| format!("there is no column {selector:?}; {}", listing()))?
            }
        };
        let is_header = is_header && !is_data(top.name(column));
        ensure!(!is_header || !below.is_empty(), "the table has no rows below its header");
        let (line, mut above) =
            (top.line, sample.rows.iter().take_while(|row| row.line < top.line));
        let doubt = if !is_header {
            (above.any(|row| !row.cells[0].starts_with('#')))
                .then(|| format!("the rows above line {line} are left out"))
        } else if numbered.is_some_and(|other| other != column && other < width) {
            let (name, number) = (top.name(column), column + 1);
            Some(format!("{name:?} is taken for the header of column {number}, not for a position"))
        } else {
            (is_titled || !heads_numbers || top.may_be_data(&below[0]))
                .then(|| format!("line {line} is taken for a header, not for data"))
        };
        Ok(Self { doubt, ..Self::new(sample, top, is_header, column) })
    }

    fn new(sample: &Sample, top: &Row, is_header: bool, column: usize) -> Self {
        let first_line = top.line + u64::from(is_header);
        let data = &sample.rows[sample.rows.partition_point(|row| row.line < first_line)..];
        Self {
            dialect: sample.dialect,
            first_line,
            widths: [top.filled(), top.cells.len()],
            column,
            name: Some(top.name(column).to_owned()).filter(|name| is_header && !name.is_empty()),
            ids: id_columns(is_header.then_some(top), data),
            ..Self::default()
        }
    }
}
