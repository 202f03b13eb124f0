//! A sum that one thread keeps.

use super::Scale;
use crate::cast::float_bits;
use crate::dtype::DType;
use bytemuck::{Pod, Zeroable};
use core::mem::MaybeUninit;
use twinops_device::opaque;

/// The rounded sum and its error. That is exact, or else not finite.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> [f64; 2] {
    let sum = a + b;
    let part = sum - a;
    [sum, (a - (sum - part)) + (b - part)]
}

/// The sum of two finite floats. It holds any sum whose bits span up to about 106 places.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub high: f64,
    pub low: f64,
}

impl Pair {
    /// Passes what the pair cannot hold to `spill`.
    #[inline(always)]
    pub fn add(&mut self, term: f64, spill: impl FnOnce(f64)) {
        let [high, error] = two_sum(self.high, term);
        if error == 0.0 {
            self.high = high;
            return;
        }
        let [low, rest] = two_sum(self.low, error);
        if rest == 0.0 {
            *self = Self { high, low };
            return;
        }
        core::hint::cold_path();
        if rest.is_finite() {
            *self = Self { high, low };
        }
        spill(if rest.is_finite() { rest } else { term });
    }

    /// The bits of the nearest value of a float type.
    #[inline]
    pub fn round(self, dtype: DType) -> u64 {
        let [sum, error] = two_sum(self.high, self.low);
        if dtype == DType::F64 || error == 0.0 || !error.is_finite() {
            return float_bits(dtype, sum);
        }
        // The odd neighbour, so that the second rounding meets no false tie.
        let is_beyond = (error < 0.0) != (sum < 0.0);
        float_bits(dtype, f64::from_bits((sum.to_bits() - u64::from(is_beyond)) | 1))
    }
}

/// The part of a sum that is not in its [`Pair`], on a scale of up to `WORDS` words. In a kernel it
/// lies on the stack, and its words are not touched until they are needed.
#[derive(Clone, Copy)]
pub struct Spill<const WORDS: usize> {
    is_used: bool,
    words: [MaybeUninit<i64>; WORDS],
}

impl<const WORDS: usize> Spill<WORDS> {
    #[inline]
    pub fn none() -> Self {
        Self { is_used: false, words: [const { MaybeUninit::uninit() }; WORDS] }
    }

    #[inline]
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    #[inline]
    pub fn word(&self, word: u32) -> i64 {
        // SAFETY: every word is written before `is_used` is set.
        self.words
            .get(word as usize)
            .filter(|_| self.is_used)
            .map_or(0, |word| unsafe { word.assume_init() })
    }

    #[inline(never)]
    pub fn add_to_word(&mut self, scale: Scale, word: u32, amount: i64) {
        if !self.is_used && amount != 0 {
            self.words
                .iter_mut()
                .take(opaque(WORDS as u32) as usize)
                .for_each(|word| _ = word.write(0));
            self.is_used = true;
        }
        scale.add(word, amount, |word, amount| {
            let old = self.word(word);
            self.words.get_mut(word as usize).map(|word| word.write(old.wrapping_add(amount)));
            old
        });
    }

    #[inline(never)]
    pub fn add(&mut self, scale: Scale, value: f64) {
        let term = scale.term(value);
        self.add_to_word(scale, term.digit, term.low);
        self.add_to_word(scale, term.digit + 1, term.high);
    }

    /// The bits of this and `pair` together, rounded to a float type.
    #[inline]
    pub fn round_with(&mut self, pair: Pair, scale: Scale, dtype: DType) -> u64 {
        if self.is_used {
            self.round_all(pair.high, pair.low, scale, dtype)
        } else {
            pair.round(dtype)
        }
    }

    #[inline(never)]
    fn round_all(&mut self, high: f64, low: f64, scale: Scale, dtype: DType) -> u64 {
        self.add(scale, high);
        self.add(scale, low);
        scale.round(dtype, |word| self.word(word))
    }
}
