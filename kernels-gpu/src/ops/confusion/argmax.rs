//! NumPy's argmax: the first NaN or else the first maximum, with -0 equal to +0.

use crate::dtype::DType;
use crate::number::Int;

/// Turns scores into signed ints `K` whose first maximum is the argmax. The dtype is held as masks
/// and bounds, since a branch on it would keep a CPU's loops from being vectorised.
#[derive(Clone, Copy)]
pub struct Ranking<K> {
    /// The top bit, if it is a sign that stands apart from the magnitude.
    float_sign: K,
    /// Magnitudes above this are NaN.
    infinity: K,
    /// The top bit, for a type without a sign.
    bias: K,
    /// The highest rank, which makes every true `bool` the same.
    ceiling: K,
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
        let infinity = K::from_bits(u64::MAX << (64 - exponent_bits) >> 1 >> (64 - K::BITS));
        let top_bit_if = |is_set| if is_set { K::min_value() } else { K::zero() };
        Self {
            float_sign: top_bit_if(dtype.is_float()),
            infinity: if dtype.is_float() { infinity } else { K::max_value() },
            bias: top_bit_if(!dtype.is_float() && !dtype.is_signed_int()),
            ceiling: if dtype == DType::Bool { K::min_value() + K::one() } else { K::max_value() },
        }
    }

    /// The score's bits are the top ones of `bits`, with zeros below.
    #[inline(always)]
    pub fn rank(self, bits: K) -> K {
        let magnitude = bits & !self.float_sign;
        let signed = if magnitude == bits { magnitude } else { magnitude.wrapping_neg() };
        let rank = if magnitude > self.infinity { K::max_value() } else { signed };
        self.ceiling.min(rank ^ self.bias)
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
