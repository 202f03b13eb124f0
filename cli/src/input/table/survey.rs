//! The first pass over a column's cells.

use super::Cells;
use super::cell::{Number, class_name, may_group_thousands};
use crate::limits::MAX_INFERRED_CLASSES;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use twinops::DType;

const MAX_NAME_BYTES: usize = 1000;

pub struct Survey {
    cells: Cells,
    /// How many values there are.
    pub len: usize,
    /// Each class, with the first line that has it.
    pub classes: HashMap<String, u64>,
    has_names: bool,
    has_reals: bool,
    /// The first line with an empty cell, and how many have one.
    gaps: Option<(u64, u64)>,
    /// The first numbers with a point and with a comma, and their lines.
    marked: [Option<(String, u64)>; 2],
    /// Whether some comma cannot separate thousands.
    commas_are_decimal: bool,
}

impl Survey {
    pub fn new(cells: Cells) -> Self {
        Self {
            cells,
            len: 0,
            classes: HashMap::new(),
            has_names: false,
            has_reals: false,
            gaps: None,
            marked: [None, None],
            commas_are_decimal: false,
        }
    }

    pub fn add(&mut self, line: u64, cell: &str) -> Result<()> {
        if cell.is_empty() {
            ensure!(
                self.cells == Cells::NumbersOrGaps,
                "the cell is empty; fill it or delete its row"
            );
            self.gaps.get_or_insert((line, 0)).1 += 1;
            return Ok(());
        }
        self.len += 1;
        ensure!(
            cell.len() <= MAX_NAME_BYTES,
            "the cell is past the limit of {MAX_NAME_BYTES} bytes"
        );
        if self.classes.contains_key(cell) {
            return Ok(());
        }
        let number = Number::of(cell);
        if let Some(Number::Real(_)) = number {
            self.has_reals = true;
            for (first, mark) in self.marked.iter_mut().zip(['.', ',']) {
                if first.is_none() && cell.contains(mark) {
                    *first = Some((cell.to_owned(), line));
                }
            }
            self.commas_are_decimal |= cell.contains(',') && !may_group_thousands(cell);
        }
        match self.cells {
            Cells::Classes { .. } => self.add_class(line, cell, number),
            _ => number.map(drop).with_context(|| format!("{cell:?} is not a number")),
        }
    }

    fn add_class(&mut self, line: u64, cell: &str, number: Option<Number>) -> Result<()> {
        match number {
            Some(number) => ensure!(
                number.whole().is_some(),
                "{cell:?} is not a class, which is a whole number or a name"
            ),
            None => self.has_names = true,
        }
        if self.classes.len() > MAX_INFERRED_CLASSES {
            ensure!(
                !self.has_names,
                "the column's names are past the limit of {MAX_INFERRED_CLASSES} classes"
            );
        } else if let name = class_name(cell)
            && !self.classes.contains_key(&*name)
        {
            self.classes.insert(name.into_owned(), line);
        }
        Ok(())
    }

    /// Refuses a column that has no values, or whose commas could mean two things.
    pub fn check_whole(&self, delimiter: u8) -> Result<()> {
        ensure!(self.len > 0, "the column has no values");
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

    pub fn dtype(&self) -> DType {
        let are_classes = matches!(self.cells, Cells::Classes { .. });
        if self.has_reals && !are_classes { DType::F64 } else { DType::I64 }
    }

    pub fn gaps(&self) -> Option<String> {
        let (line, count) = self.gaps?;
        Some(format!("empty cells are left out: {count}, the first on line {line}"))
    }
}
