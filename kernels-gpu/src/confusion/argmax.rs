//! NumPy's argmax: the first NaN or else the first maximum, with -0 equal to +0.

use crate::dtype::DType;
use crate::number::Int;

/// Turns scores into signed ints `K` whose first maximum is the argmax.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ranking<K> {
    dtype: DType,
    infinity: K,
}

impl<K: Int> Ranking<K> {
    /// For scores that are no wider than `K`.
    #[inline]
    pub fn of(dtype: DType) -> Self {
        let exponent_bits = match dtype {
            DType::F16 => 5,
            DType::F64 => 11,
            _ => 8,
        };
        let infinity = u64::MAX << (64 - exponent_bits) >> 1;
        Self { dtype, infinity: K::from_bits(infinity >> (64 - K::BITS)) }
    }

    /// The score's bits are the top ones of `bits`, with zeros below.
    #[inline(always)]
    pub fn rank(self, bits: K) -> K {
        if self.dtype.is_float() {
            let magnitude = bits & K::max_value();
            let signed = if bits < K::zero() { magnitude.wrapping_neg() } else { magnitude };
            if magnitude > self.infinity { K::max_value() } else { signed }
        } else if self.dtype == DType::Bool {
            K::from_bits((bits != K::zero()).into())
        } else if self.dtype.is_signed_int() {
            bits
        } else {
            bits ^ K::min_value()
        }
    }
}

/// The same rule by float comparisons, which take a GPU four instructions for a score. Scores come
/// from the last class to the first, so that the test for NaN need not wait for the score before.
#[derive(Clone, Copy)]
pub struct Leader {
    pub score: f32,
    pub class: u32,
}

impl Leader {
    /// Gives way to any score.
    pub const NONE: Self = Self { score: f32::NEG_INFINITY, class: 0 };

    #[inline]
    pub fn meet_earlier(&mut self, score: f32, class: u32) {
        let leads = (score >= self.score) | score.is_nan();
        self.score = if leads { score } else { self.score };
        self.class = if leads { class } else { self.class };
    }
}
