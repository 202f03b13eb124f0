//! Writing CSV files.

use super::terminal::one_line;
use super::value::{Value, values};
use anyhow::Result;
use std::io::Write;
use twinops::Tensor;

pub struct Sheet<'a>(csv::Writer<&'a mut dyn Write>);

pub fn write(file: &mut impl Write, fill: impl FnOnce(&mut Sheet) -> Result<()>) -> Result<()> {
    let mut sheet = Sheet(csv::Writer::from_writer(file));
    fill(&mut sheet)?;
    Ok(sheet.0.flush()?)
}

impl Sheet<'_> {
    /// A cell that no spreadsheet takes for a formula.
    pub fn text(&mut self, text: &str) -> Result<()> {
        let text = one_line(text);
        let is_formula =
            text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i64>().is_err();
        Ok(self.0.write_field(if is_formula { format!("'{text}") } else { text })?)
    }

    pub fn value(&mut self, value: Value) -> Result<()> {
        Ok(self.0.write_field(value.to_string())?)
    }

    pub fn end_row(&mut self) -> Result<()> {
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    pub fn header<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        names.into_iter().try_for_each(|name| self.text(name))?;
        self.end_row()
    }

    /// A contiguous tensor, `width` elements to a row. Row `i` starts with `names[i]`, if any.
    pub fn tensor(&mut self, tensor: &Tensor, width: usize, names: &[String]) -> Result<()> {
        for (index, value) in values(tensor)?.enumerate() {
            if let Some(name) = names.get(index / width).filter(|_| index % width == 0) {
                self.text(name)?;
            }
            self.value(value?)?;
            if (index + 1) % width == 0 {
                self.end_row()?;
            }
        }
        Ok(())
    }
}
