//! What a cell holds.

use std::borrow::Cow;
use unicode_normalization::{UnicodeNormalization, is_nfc};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Real(f64),
}

impl Number {
    /// With a decimal point or a decimal comma. True is 1 and false is 0.
    #[inline]
    pub fn of(cell: &str) -> Option<Self> {
        if let Ok(int) = cell.parse() {
            return Some(Self::Int(int));
        }
        let with_comma = || cell.contains(',').then(|| cell.replacen(',', ".", 1).parse().ok())?;
        if let Some(real) = cell.parse().ok().or_else(with_comma) {
            return Some(Self::Real(real));
        }
        let truth = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
        truth.map(|truth| Self::Int(truth as i64))
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Real(real) => real,
        }
    }

    /// Also of `1.0`, but not of one so long that it was rounded.
    pub fn whole(self) -> Option<i64> {
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match self {
            Self::Int(int) => Some(int),
            Self::Real(real) => (real.fract() == 0.0 && real.abs() < EXACT).then_some(real as i64),
        }
    }
}

/// As [`str::trim`], but quick for the usual cell.
#[inline]
pub fn trimmed(cell: &str) -> &str {
    let is_bare = matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']);
    if is_bare { cell } else { cell.trim() }
}

/// Whether the comma could as well separate thousands, as in `1,234`.
pub fn may_group_thousands(cell: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len()) && !head.starts_with('0') && tail.len() == 3 && digits(tail)
    })
}

/// The same for each way of writing one class: `1` and `1.0`, or an accent joined and apart.
pub fn class_name(cell: &str) -> Cow<'_, str> {
    match Number::of(cell).and_then(Number::whole) {
        Some(number) => number.to_string().into(),
        None if is_nfc(cell) => cell.into(),
        None => cell.nfc().collect(),
    }
}

/// Only the letters and digits, in lower case.
pub fn loosely(text: &str) -> String {
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_as_they_are_written() {
        assert_eq!(Number::of("-9007199254740993"), Some(Number::Int(-9_007_199_254_740_993)));
        assert_eq!(Number::of("1,5E-1"), Some(Number::Real(0.15)));
        assert_eq!(Number::of("TRUE"), Some(Number::Int(1)));
        for text in ["", "1,234.5", "1.234,5", "1 234", "5%", "(3)"] {
            assert_eq!(Number::of(text), None, "{text}");
        }
        assert_eq!(["1,234", "0,125", "12,5"].map(may_group_thousands), [true, false, false]);
        assert_eq!(Number::of("12345678901234567890").and_then(Number::whole), None);
        assert_eq!(["2.0", "e\u{301}"].map(class_name), ["2", "\u{e9}"]);
    }
}
