//! Finding the first greatest or least of some elements, where a NaN beats any number.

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
        self.rank_by(bits, K::zero(), K::zero())
    }

    /// With a `zero_gap` of 1, -0 ranks below +0. With a `flip` of all ones, the least ranks highest.
    #[inline(always)]
    pub fn rank_by(self, bits: K, zero_gap: K, flip: K) -> K {
        let magnitude = bits & !self.float_sign;
        let negated = magnitude.wrapping_neg().wrapping_sub(&zero_gap);
        let signed = if magnitude == bits { magnitude } else { negated };
        let rank = self.ceiling.min(signed ^ self.bias) ^ flip;
        if magnitude > self.infinity { K::max_value() } else { rank }
    }

    /// The bits that have this rank with a `zero_gap` of 1, if they are no NaN.
    #[inline]
    pub fn bits(self, rank: K, flip: K) -> K {
        let signed = rank ^ flip ^ self.bias;
        if (signed & self.float_sign).is_zero() { signed } else { !signed | self.float_sign }
    }
}
