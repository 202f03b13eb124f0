//! A sum as a long integer.

use crate::cast::{float_bits, infinity, nan, to_odd};
use crate::dtype::DType;

/// The meaning of a sum's words. Word `k` of the first `digits` is an `i64` that is worth
/// `2^(32 k + unit)`, so the words overlap and seldom carry. Three more count the terms that were
/// +∞, -∞ and NaN. There are digits enough for 2^63 of the largest terms.
///
/// Pickled accumulators hold these words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    unit: i32,
    pub digits: u32,
}

/// `low + high * 2^32`, in the units of word `digit`.
#[derive(Clone, Copy)]
pub struct Term {
    pub digit: u32,
    pub low: i64,
    pub high: i64,
}

impl Term {
    #[inline]
    pub fn of_int(value: i64) -> Self {
        Self { digit: 0, low: (value as u32).into(), high: value >> 32 }
    }
}

impl Scale {
    /// Units are 16 bits below the least float, which puts numbers near 1 in the middle of a digit.
    pub const SINGLE: Self = Self { unit: -149 - 16, digits: 12 };
    pub const DOUBLE: Self = Self { unit: -1074 - 16, digits: 69 };
    /// Only the low 64 bits of the sum count.
    pub const INT: Self = Self { unit: 0, digits: 4 };

    #[inline]
    pub const fn of(dtype: DType) -> Self {
        match dtype {
            DType::F64 => Self::DOUBLE,
            _ if dtype.is_float() => Self::SINGLE,
            _ => Self::INT,
        }
    }

    #[inline]
    pub const fn words(self) -> u32 {
        self.digits + 3
    }

    /// For [rounding](Self::round) a sum that has only the digits `first..end`.
    #[inline]
    pub const fn part(self, first: u32, end: u32) -> Self {
        Self { unit: self.unit + 32 * first as i32, digits: end - first }
    }

    #[inline]
    fn non_finite(self, is_nan: bool, is_negative: bool) -> Term {
        Term { digit: self.digits + if is_nan { 2 } else { is_negative.into() }, low: 1, high: 0 }
    }

    /// On the scale [`SINGLE`](Self::SINGLE), where it has no `high` part.
    #[inline]
    pub fn term_of_single(value: f32) -> Term {
        let (bits, exponent) = (value.to_bits(), value.to_bits() >> 23 & 0xff);
        if exponent == 0xff {
            return Self::SINGLE.non_finite(bits << 9 != 0, bits >> 31 != 0);
        }
        let size = (bits & 0x7f_ffff | exponent.min(1) << 23) as i32;
        let position = (exponent.max(1) as i32 - 150 - Self::SINGLE.unit) as u32;
        let signed = i64::from(if bits >> 31 != 0 { -size } else { size });
        Term { digit: position / 32, low: signed << (position % 32), high: 0 }
    }

    /// `value` must be a multiple of the unit, or not finite.
    #[inline]
    pub fn term(self, value: f64) -> Term {
        let (bits, exponent) = (value.to_bits(), (value.to_bits() >> 52) as i32 & 0x7ff);
        if exponent == 0x7ff {
            return self.non_finite(bits << 12 != 0, bits >> 63 != 0);
        }
        let position = exponent.max(1) - 1075 - self.unit;
        let size = bits & u64::MAX >> 12 | (exponent.min(1) as u64) << 52;
        let size = (size >> (-position).clamp(0, 63)) as i64;
        let (signed, position) =
            (if bits >> 63 != 0 { -size } else { size }, position.max(0) as u32);
        let shift = position % 32;
        Term {
            digit: position / 32,
            low: ((signed as u32) << shift).into(),
            high: signed >> (32 - shift),
        }
    }

    /// Adds `amount` to a word through `fetch_add`, which wraps and returns the old value. Whoever
    /// wraps a word carries, so threads may share the words.
    #[inline]
    pub fn add(self, mut word: u32, mut amount: i64, mut fetch_add: impl FnMut(u32, i64) -> i64) {
        while amount != 0 {
            amount = self.carry(word, fetch_add(word, amount), amount);
            word += 2;
        }
    }

    /// What adding `amount` to a word that held `old` leaves for the word two further up.
    #[inline]
    pub fn carry(self, word: u32, old: i64, amount: i64) -> i64 {
        let wraps = old.checked_add(amount).is_none() & (word + 2 < self.digits);
        if wraps { amount.signum() } else { 0 }
    }

    /// The bits of the sum in `dtype`: for a float the nearest value, with 0 as +0.
    #[inline]
    pub fn round(self, dtype: DType, word: impl Fn(u32) -> i64) -> u64 {
        if !dtype.is_float() {
            return word(0).wrapping_add(word(1) << 32) as u64;
        }
        let sign = 1 << (8 * dtype.size() - 1);
        match [0, 1, 2].map(|kind| word(self.digits + kind) != 0) {
            [false, false, false] => {}
            [true, false, false] => return infinity(dtype),
            [false, true, false] => return infinity(dtype) | sign,
            _ => return nan(dtype),
        }
        let (mut carry, mut first, mut end) = (0i128, self.digits, 0);
        for digit in 0..twinops_device::opaque(self.digits) {
            let word = word(digit);
            carry = (carry + i128::from(word)) >> 32;
            (first, end) = if word == 0 { (first, end) } else { (first.min(digit), digit + 1) };
        }
        let size = |digit| match if digit < end { word(digit).into() } else { 0i128 } {
            word if carry < 0 => -word,
            word => word,
        };
        let Some((bits, exponent, is_inexact)) = leading_bits(first, end + 2, size) else {
            return 0;
        };
        let bits = match dtype {
            DType::F64 => bits | u64::from(is_inexact),
            _ => to_odd(bits, is_inexact),
        };
        // In two steps, as the power itself may be out of range. A subnormal sum has lost no bits.
        let (exponent, power) =
            (exponent + self.unit, |e: i32| f64::from_bits(((1023 + e) as u64) << 52));
        let size = bits as f64 * power(exponent / 2) * power(exponent - exponent / 2);
        float_bits(dtype, size) | if carry < 0 { sign } else { 0 }
    }
}

/// The first 64 bits of a sum that is not negative, the power of two of the last of them, and whether
/// any later one is set. `None` for 0.
#[inline]
fn leading_bits(first: u32, end: u32, word: impl Fn(u32) -> i128) -> Option<(u64, i32, bool)> {
    let (mut carry, mut below, mut is_inexact) = (0, 0u64, false);
    let mut top = (0, 0, below, is_inexact);
    for place in first..end {
        carry += word(place);
        let digit = carry as u32;
        if digit != 0 {
            top = (digit, place, below, is_inexact);
        }
        is_inexact |= below as u32 != 0;
        (below, carry) = (below >> 32 | u64::from(digit) << 32, carry >> 32);
    }
    let (digit, place, below, is_inexact) = top;
    let zeros = (digit != 0).then(|| digit.leading_zeros())?;
    let bits = u64::from(digit) << (32 + zeros) | below >> (32 - zeros);
    Some((bits, 32 * (place as i32 - 1) - zeros as i32, is_inexact || below << (32 + zeros) != 0))
}
