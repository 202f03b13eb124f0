//! A table's column of hashes, as hex strings or 64-bit ints, and its column of names.

use super::array::{Array, Storage, Stored};
use super::source::Source;
use super::table;
use crate::output::terminal::{note, one_line};
use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsStr;
use twinops::DType;

const WORD_DIGITS: usize = 16;
const MOST_DIGITS: usize = 1 << 13;
/// A shorter run of hex digits at the top of a column, such as `face`, is its header.
const FEWEST_DIGITS: usize = 8;

/// How a column's hashes were read.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Hex,
    /// As decimal, though each could be a word in hex too.
    Doubtful,
}

/// As [`array`](super::array), but a table's column may hold hashes, which become `i64` words. There is
/// no base for what can only be numbers.
pub fn codes(argument: &OsStr) -> Result<(Array, Option<Base>)> {
    let source = Source::of(argument);
    if !(table::is_one(source.path) && source.path.is_file()) {
        return Ok((super::array(argument)?, None));
    }
    let floats = || {
        super::array(argument)
            .ok()
            .filter(|array| array.stored.dtype.is_float() && array.stored.len() <= MOST_DIGITS)
    };
    match read(&source) {
        Err(error) if !error.is::<Rounded>() => floats().map(|array| (array, None)).ok_or(error),
        outcome => outcome,
    }
    .with_context(|| one_line(source.path.display()))
}

/// The cells of a column: `FILE:COLUMN`, or another column of the table that `beside` names. If it has one
/// fewer than `len`, its first row was no header.
pub fn texts(argument: &OsStr, beside: &OsStr, len: usize) -> Result<Vec<String>> {
    let source = match Source::of(argument) {
        source if source.path.is_file() => source,
        _ => Source { name: Some(argument.to_string_lossy()), ..Source::of(beside) },
    };
    let file = one_line(source.path.display());
    ensure!(table::is_one(source.path), "{file} is not a table; give the ids as FILE:COLUMN");
    let read = |has_no_header: bool| {
        let mut cells = Vec::new();
        let keep = |cell: &str, _: &table::Rows| {
            cells.push(cell.to_owned());
            Ok(())
        };
        table::for_each_cell(source.path, source.name.as_deref(), |_| has_no_header, keep)
            .with_context(|| file.clone())?;
        anyhow::Ok(cells)
    };
    let is_numbered = source.name.as_ref().is_none_or(|name| name.parse::<usize>().is_ok());
    let cells = read(false).and_then(|cells| {
        if is_numbered && cells.len() + 1 == len { read(true) } else { Ok(cells) }
    })?;
    ensure!(cells.len() == len, "{file} has {} rows, but the other input has {len}", cells.len());
    Ok(cells)
}

#[derive(Debug)]
struct Rounded;

impl std::fmt::Display for Rounded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the hash has been rounded as a float; save the column as text")
    }
}

fn hex_digits(cell: &str) -> Option<&str> {
    let digits = cell.strip_prefix("0x").or(cell.strip_prefix("0X")).unwrap_or(cell);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

/// Signed or not. No one pads those with zeros.
fn decimal(cell: &str) -> Option<u64> {
    let is_padded = cell.len() > 1 && cell.starts_with('0');
    cell.parse().or(cell.parse().map(i64::cast_unsigned)).ok().filter(|_| !is_padded)
}

fn read(source: &Source) -> Result<(Array, Option<Base>)> {
    let each = |visit: &mut dyn FnMut(&str) -> Result<()>| {
        let is_hash = |cell: &str| {
            hex_digits(cell).is_some_and(|digits| digits.len() >= FEWEST_DIGITS)
                || decimal(cell).is_some()
        };
        table::for_each_cell(source.path, source.name.as_deref(), is_hash, |cell, _| visit(cell))
    };
    let (mut are_decimal, mut are_hex, mut are_bits) = (true, true, true);
    let (mut shortest, mut longest) = (usize::MAX, 0);
    let doubt = each(&mut |cell| {
        ensure!(!cell.is_empty(), "the cell is empty; fill it or delete its row");
        if hex_digits(cell).is_none() && decimal(cell).is_none() {
            let refusal = anyhow::anyhow!("{cell:?} is neither a hex string nor a 64-bit int");
            let is_rounded = cell.parse::<f64>().is_ok_and(|float| float.abs() >= 1e11);
            return Err(if is_rounded { refusal.context(Rounded) } else { refusal });
        }
        are_decimal &= decimal(cell).is_some();
        are_hex &= hex_digits(cell).is_some();
        are_bits &= cell.bytes().all(|digit| b"01".contains(&digit));
        let digits = hex_digits(cell).map_or(0, str::len);
        (shortest, longest) = (shortest.min(digits), longest.max(digits));
        Ok(())
    })?;
    doubt.into_iter().for_each(note);
    ensure!(shortest != usize::MAX, "the column has no values");
    ensure!(
        !(are_decimal && [shortest, longest] == [WORD_DIGITS; 2]),
        "the hashes all have 16 digits, which may be hex or decimal; put 0x before hex ones"
    );
    ensure!(
        longest <= MOST_DIGITS,
        "a hash of {longest} digits is past the limit of {MOST_DIGITS}"
    );
    // In hex, each digit 1 is one bit, so strings of bits keep their distances.
    if are_decimal && are_bits && shortest == longest && longest > 1 {
        note(format_args!(
            "{}: the hashes are read as decimal; if they are strings of bits, put 0x before each",
            one_line(source.path.display())
        ));
    }
    let base = match are_decimal {
        true => (are_hex && longest <= WORD_DIGITS).then_some(Base::Doubtful),
        false => Some(Base::Hex),
    };
    let (words, mut bytes) =
        (if are_decimal { 1 } else { longest.div_ceil(WORD_DIGITS) }, Vec::new());
    each(&mut |cell| {
        let (Some(digits), false) = (hex_digits(cell), are_decimal) else {
            bytes.extend(
                decimal(cell)
                    .filter(|_| are_decimal)
                    .with_context(|| format!("{cell} is decimal, but other hashes are hex"))?
                    .to_le_bytes(),
            );
            return Ok(());
        };
        // Formatting a number drops its first zeros, but not a whole word of them.
        if digits.len() + WORD_DIGITS <= longest && digits.len() == cell.len() {
            bail!("the hash has {} digits, but another has {longest}", digits.len());
        }
        let word = |k: usize| {
            &digits[digits.len().saturating_sub((k + 1) * WORD_DIGITS)
                ..digits.len().saturating_sub(k * WORD_DIGITS)]
        };
        bytes.extend(
            (0..words).flat_map(|k| u64::from_str_radix(word(k), 16).unwrap_or(0).to_le_bytes()),
        );
        Ok(())
    })?;
    let shape = [bytes.len() / 8 / words, words][..words.min(2)].to_vec();
    let (stored, storage) = (Stored::plain(DType::I64, shape), Storage::Memory(bytes));
    Ok((Array::new(source.path, source.name.as_deref(), stored, storage)?, base))
}
