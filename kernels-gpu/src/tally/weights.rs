//! What a sample adds to its cell.

use crate::dtype::{DType, extend_int, float_value};
use crate::exact::{Scale, Term};
use crate::number::Number;

pub trait Weights {
    /// The 32-bit digits that a term can reach.
    const DIGITS: u32;
    /// The most bytes of one, or 0 if none is read.
    const WIDEST: usize;

    fn term(dtype: DType, bits: u64) -> Term;
}

/// Samples are only counted, straight into the output.
pub struct Ones;

impl Weights for Ones {
    const DIGITS: u32 = 1;
    const WIDEST: usize = 0;

    #[inline]
    fn term(_: DType, _: u64) -> Term {
        Term { digit: 0, low: 1, high: 0 }
    }
}

/// `f16`, `bf16` and `f32`, on the scale [`Scale::SINGLE`].
pub struct Narrow;

impl Weights for Narrow {
    const DIGITS: u32 = 2;
    const WIDEST: usize = 4;

    #[inline]
    fn term(dtype: DType, bits: u64) -> Term {
        Scale::term_of_single(if dtype.is_float() { f32::convert(dtype, bits) } else { 0.0 })
    }
}

/// Any float on the scale [`Scale::DOUBLE`], or any int on [`Scale::INT`].
pub struct Wide;

impl Weights for Wide {
    const DIGITS: u32 = 3;
    const WIDEST: usize = 8;

    #[inline]
    fn term(dtype: DType, bits: u64) -> Term {
        match dtype.is_float() {
            true => Scale::DOUBLE.term(float_value(dtype, bits)),
            false => Term::of_int(extend_int(dtype, bits) as i64),
        }
    }
}
