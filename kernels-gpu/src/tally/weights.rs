//! What a sample adds to its cell.

use crate::dtype::{DType, extend_int, float_value};
use crate::exact::{Scale, Term};
use crate::number::Number;

/// The digits at which a term may start if it is to be held.
#[derive(Clone, Copy)]
pub struct Window {
    pub first: u32,
    pub last: u32,
}

/// A weight as a window takes it: with its digit counted from the first, or else as 0.
#[derive(Clone, Copy)]
pub struct Part {
    pub term: Term,
    pub is_outside: bool,
}

pub trait Weights {
    /// The dtype that has code of its own.
    const USUAL: DType;
    /// The 32-bit digits that a term can reach.
    const DIGITS: u32;
    /// The most bytes of one, or 0 if none is read.
    const WIDEST: usize;

    /// The bits of a weight in the widest type of its kind, which the other functions take.
    fn widen(dtype: DType, bits: u64) -> u64;

    fn term(dtype: DType, bits: u64) -> Term;

    #[inline]
    fn part(Window { first, last }: Window, dtype: DType, bits: u64) -> Part {
        let term = Self::term(dtype, bits);
        match term.digit.wrapping_sub(first) {
            digit if digit <= last - first => {
                Part { term: Term { digit, ..term }, is_outside: false }
            }
            _ => Part { term: Term::of_int(0), is_outside: term.low | term.high != 0 },
        }
    }
}

/// Samples are only counted, straight into the output.
pub struct Ones;

impl Weights for Ones {
    const USUAL: DType = DType::Bool;
    const DIGITS: u32 = 1;
    const WIDEST: usize = 0;

    #[inline]
    fn widen(_: DType, _: u64) -> u64 {
        1
    }

    #[inline]
    fn term(_: DType, _: u64) -> Term {
        Term { digit: 0, low: 1, high: 0 }
    }
}

/// `f16`, `bf16` and `f32`, on the scale [`Scale::SINGLE`].
pub struct Narrow;

impl Weights for Narrow {
    const USUAL: DType = DType::F32;
    const DIGITS: u32 = 2;
    const WIDEST: usize = 4;

    #[inline]
    fn widen(dtype: DType, bits: u64) -> u64 {
        if dtype.is_float() { f32::convert(dtype, bits).to_bits().into() } else { 0 }
    }

    #[inline]
    fn term(_: DType, bits: u64) -> Term {
        Scale::term_of_single(f32::from_bits(bits as u32))
    }

    /// Scales the float by its digit's worth, which takes far fewer int instructions than its bits do.
    #[inline]
    fn part(Window { first, last }: Window, _: DType, bits: u64) -> Part {
        let value = f32::from_bits(bits as u32);
        let own = ((value.to_bits() & 0x7f80_0000) + (15 << 23)) >> 28;
        // The worth of these is an `f32`, and they hold no infinity. Every window has one of them.
        let digit = own.max(first.max(2)).min(last.min(7));
        let inside = if own == digit { value } else { 0.0 };
        let scaled = inside * f32::from_bits(((127 + 165u32) << 23).wrapping_sub(digit << 28));
        // SAFETY: it is a whole number below 2^55.
        let low = unsafe { scaled.to_int_unchecked() };
        Part { term: Term { digit: digit - first, low, high: 0 }, is_outside: inside != value }
    }
}

/// Any float on the scale [`Scale::DOUBLE`], or any int on [`Scale::INT`].
pub struct Wide;

impl Weights for Wide {
    const USUAL: DType = DType::F64;
    const DIGITS: u32 = 3;
    const WIDEST: usize = 8;

    #[inline]
    fn widen(dtype: DType, bits: u64) -> u64 {
        if dtype.is_float() { float_value(dtype, bits).to_bits() } else { extend_int(dtype, bits) }
    }

    #[inline]
    fn term(dtype: DType, bits: u64) -> Term {
        if dtype.is_float() {
            Scale::DOUBLE.term(f64::from_bits(bits))
        } else {
            Term::of_int(bits as i64)
        }
    }
}
