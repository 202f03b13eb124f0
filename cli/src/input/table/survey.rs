//! The one pass over a column's cells.

use super::Cells;
use super::cell::{Number, class_name, may_group_thousands};
use crate::input::{array::Pieces, spool::Spool};
use crate::limits::MAX_INFERRED_CLASSES;
use anyhow::{Result, bail, ensure};
use std::collections::HashMap;

const MAX_NAME_BYTES: usize = 1000;

#[derive(Default)]
pub struct Survey {
    /// The first `provisional` are ints before the first real, or else positions among the `classes`.
    pub values: Spool,
    provisional: usize,
    /// Each class, with the first line that has it. Many numbers are not all listed.
    pub classes: indexmap::IndexMap<String, u64, foldhash::fast::RandomState>,
    /// The number of each class, if they go by names.
    pub numbering: HashMap<String, i64>,
    has_names: bool,
    pub has_reals: bool,
    /// The first line with an empty cell, and how many have one.
    pub gaps: Option<(u64, u64)>,
    /// The first numbers with a point and with a comma, and their lines.
    marked: [Option<(String, u64)>; 2],
    /// Whether some comma cannot separate thousands.
    commas_are_decimal: bool,
}

impl Survey {
    #[inline]
    pub fn add(&mut self, cells: Cells, line: u64, cell: &str) -> Result<()> {
        if cell.is_empty() {
            ensure!(cells == Cells::NumbersOrGaps, "the cell is empty; fill it or delete its row");
            self.gaps.get_or_insert((line, 0)).1 += 1;
            return Ok(());
        }
        let is_short = cell.len() <= MAX_NAME_BYTES;
        ensure!(is_short, "the cell is past the limit of {MAX_NAME_BYTES} bytes");
        let is_listing = self.classes.len() <= MAX_INFERRED_CLASSES;
        if is_listing && let Some(position) = self.classes.get_index_of(cell) {
            return self.push_provisional(position as i64);
        }
        let number = Number::of(cell);
        if let Some(Number::Real(_)) = number
            && let Some(mark) = cell.bytes().find(|byte| b".,".contains(byte))
        {
            self.marked[usize::from(mark == b',')].get_or_insert_with(|| (cell.to_owned(), line));
            self.commas_are_decimal |= mark == b',' && !may_group_thousands(cell);
        }
        self.has_names |= number.is_none();
        let class = number.filter(|_| matches!(cells, Cells::Classes { .. }));
        match (cells, number, class.and_then(Number::whole)) {
            (Cells::Classes { .. }, Some(_), None) => {
                bail!("{cell:?} is not a class, which is a whole number or a name")
            }
            (Cells::Classes { .. }, ..) if is_listing => {
                let class = self.classes.entry(class_name(cell).into_owned());
                let position = class.index();
                class.or_insert(line);
                self.push_provisional(position as i64)
            }
            (Cells::Classes { .. }, _, Some(whole)) if !self.has_names => self.values.push(whole),
            (Cells::Classes { .. }, ..) => {
                bail!("the column's names are past the limit of {MAX_INFERRED_CLASSES} classes")
            }
            (_, Some(Number::Int(int)), _) if !self.has_reals => self.push_provisional(int),
            (_, Some(number), _) => {
                self.has_reals = true;
                self.values.push(number.real().to_bits() as i64)
            }
            (_, None, _) => bail!("{cell:?} is not a number"),
        }
    }

    fn push_provisional(&mut self, value: i64) -> Result<()> {
        self.provisional += 1;
        self.values.push(value)
    }

    /// The values: `f64`s if there are reals, and else `i64`s.
    pub fn pieces(&self) -> Pieces<'_> {
        let number = |name: &String| self.numbering.get(name).copied().or(name.parse().ok());
        let classes: Vec<_> = self.classes.keys().map(|name| number(name).unwrap_or(-1)).collect();
        self.values.pieces(self.provisional, move |value| match self.has_reals {
            true => (value as f64).to_bits() as i64,
            false => classes.get(value as usize).copied().unwrap_or(value),
        })
    }

    /// Refuses a column that has no values, or whose commas could mean two things.
    pub fn check_whole(&self, delimiter: u8) -> Result<()> {
        ensure!(self.values.len > 0, "the column has no values");
        match &self.marked {
            [Some((point, point_line)), Some((comma, comma_line))] => bail!(
                "line {point_line} has {point} and line {comma_line} has {comma}; \
                 use one decimal mark, and no thousands separator"
            ),
            // Spreadsheets use semicolons where the comma is the decimal mark.
            [_, Some((comma, line))] if !self.commas_are_decimal && delimiter != b';' => bail!(
                "the comma of {comma} on line {line} may mark decimals or thousands; \
                 use decimal points, and no thousands separator"
            ),
            _ => Ok(()),
        }
    }
}
