//! Sums: of ints, which wrap, and of floats, which are exact.

use super::{Fold, Folding};
use crate::dtype::{DType, float_value};
use crate::exact::{Ledger, Pair, Scale, Spill};
use crate::number::Number;
use core::marker::PhantomData;
use twinops_device::reduce::shuffle_xor_wide;
use twinops_device::{opaque, warp};

#[derive(Clone, Copy)]
pub struct IntSum<const SIZE: usize> {
    /// The sign bit, if there is one.
    sign: u32,
    /// Where a byte is cut off, which makes every true `bool` 1.
    ceiling: u32,
}

impl<const SIZE: usize> IntSum<SIZE> {
    #[inline(always)]
    pub fn value(&self, bits: u64) -> u64 {
        let narrow = if SIZE == 1 { self.ceiling.min(bits as u32) } else { bits as u32 };
        if SIZE == 8 { bits } else { u64::from(narrow ^ self.sign).wrapping_sub(self.sign.into()) }
    }
}

impl<const SIZE: usize> Fold for IntSum<SIZE> {
    const SIZE: usize = SIZE;
    const IGNORES_REPEATS: bool = false;
    type State = u64;
    type Spill = ();

    #[inline]
    fn new(Folding { dtype, .. }: Folding) -> Self {
        let sign = u32::from(dtype.is_signed_int()) << (8 * SIZE.min(4) - 1);
        Self { sign, ceiling: if dtype == DType::Bool { 1 } else { u32::MAX } }
    }

    #[inline]
    fn start() -> u64 {
        0
    }

    #[inline]
    fn no_spill() {}

    #[inline(always)]
    fn add(&self, sum: &mut u64, (): &mut (), bits: u64, _: u32) {
        *sum = sum.wrapping_add(self.value(bits));
    }

    #[inline(always)]
    fn add_all<const N: usize>(&self, sum: &mut u64, (): &mut (), bits: [u64; N], _: [u32; 2]) {
        if SIZE > 2 {
            return (0..N).for_each(|nth| self.add(sum, &mut (), bits[nth], 0));
        }
        // A few narrow terms cannot overflow a word.
        let total = (0..N).fold(0i32, |total, nth| total + self.value(bits[nth]) as i32);
        *sum = sum.wrapping_add_signed(total.into());
    }

    #[inline]
    unsafe fn absorb(&self, sum: &mut u64, (): &mut (), mask: u32, _: bool) {
        // SAFETY: the caller's contract.
        *sum = sum.wrapping_add(unsafe { shuffle_xor_wide(*sum, mask) });
    }

    #[inline]
    fn result(&self, sum: u64, (): &mut ()) -> u64 {
        sum
    }

    #[inline]
    unsafe fn publish(&self, sum: u64, (): &(), ledger: &Ledger, cell: u64) {
        // SAFETY: the caller's contract.
        unsafe { ledger.word(cell, 0).atomic_add(sum as i64) }
    }
}

/// `WORDS` are those of `T`'s scale.
#[derive(Clone, Copy)]
pub struct FloatSum<T, const WORDS: usize> {
    result: DType,
    terms: PhantomData<T>,
}

impl<T: Number, const WORDS: usize> FloatSum<T, WORDS> {
    const SCALE: Scale = {
        assert!(Scale::of(T::DTYPE).words() as usize == WORDS);
        Scale::of(T::DTYPE)
    };
}

impl<T: Number, const WORDS: usize> Fold for FloatSum<T, WORDS> {
    const SIZE: usize = size_of::<T>();
    const IGNORES_REPEATS: bool = false;
    type State = Pair;
    type Spill = Spill<WORDS>;

    #[inline]
    fn new(folding: Folding) -> Self {
        Self { result: folding.result, terms: PhantomData }
    }

    #[inline]
    fn start() -> Pair {
        Pair::default()
    }

    #[inline]
    fn no_spill() -> Self::Spill {
        Spill::none()
    }

    #[inline(always)]
    fn add(&self, pair: &mut Pair, spill: &mut Self::Spill, bits: u64, _: u32) {
        pair.add(float_value(T::DTYPE, bits), |rest| spill.add(Self::SCALE, rest));
    }

    /// An `f64` mostly holds a sum of narrower floats, and then one branch serves them all.
    #[inline(always)]
    fn add_all<const N: usize>(
        &self,
        pair: &mut Pair,
        spill: &mut Self::Spill,
        bits: [u64; N],
        _: [u32; 2],
    ) {
        let value = |nth: usize| float_value(T::DTYPE, bits[nth]);
        if T::DTYPE == DType::F16 {
            // Their bits span only 40 places.
            let total = (1..N).fold(value(0), |sum, nth| sum + value(nth));
            return pair.add(total, |rest| spill.add(Self::SCALE, rest));
        }
        let (high, is_exact) = (0..N).fold((pair.high, true), |(old, is_exact), nth| {
            let new = old + value(nth);
            (new, is_exact & (new - old == value(nth)) & (new - value(nth) == old))
        });
        if T::DTYPE != DType::F64 && is_exact {
            pair.high = high;
        } else {
            (0..N).for_each(|nth| self.add(pair, spill, bits[nth], 0));
        }
    }

    #[inline]
    unsafe fn absorb(&self, pair: &mut Pair, spill: &mut Self::Spill, mask: u32, receives: bool) {
        // SAFETY: the caller's contract, and every lane has the same ballot.
        unsafe {
            let theirs = |ours: u64| {
                let bits = shuffle_xor_wide(ours, mask);
                if receives { bits } else { 0 }
            };
            let [high, low] = [theirs(pair.high.to_bits()), theirs(pair.low.to_bits())];
            pair.add(f64::from_bits(high), |rest| spill.add(Self::SCALE, rest));
            pair.add(f64::from_bits(low), |rest| spill.add(Self::SCALE, rest));
            let words = if warp::ballot(spill.is_used()) == 0 { 0 } else { opaque(WORDS as u32) };
            for word in 0..words {
                spill.add_to_word(Self::SCALE, word, theirs(spill.word(word) as u64) as i64);
            }
        }
    }

    #[inline]
    fn result(&self, pair: Pair, spill: &mut Self::Spill) -> u64 {
        spill.round_with(pair, Self::SCALE, self.result)
    }

    #[inline]
    unsafe fn publish(&self, pair: Pair, spill: &Self::Spill, ledger: &Ledger, cell: u64) {
        // SAFETY: the caller's contract.
        unsafe {
            ledger.add(cell, Self::SCALE.term(pair.high));
            ledger.add(cell, Self::SCALE.term(pair.low));
            for word in 0..if spill.is_used() { opaque(WORDS as u32) } else { 0 } {
                ledger.add_to_word(cell, word, spill.word(word));
            }
        }
    }
}
