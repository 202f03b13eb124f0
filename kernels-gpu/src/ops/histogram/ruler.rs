//! Any edges as *marks*: the least [key](crate::keys::Order::key) of an element that reaches each. Finding
//! a bin then takes only comparisons of ints, whatever the dtypes and roundings were.

use super::outliers::{NAN, OVER, UNDER};
use crate::dtype::{DType, float_value};
use crate::keys::KeyRange;
use crate::number::Number;
use bytemuck::{Pod, Zeroable};
use twinops_device::Global;

/// Set if some element's [guess](Ruler::guess) is not a mark of its bin.
pub const UNEVEN: u32 = 1;
/// Set if every element of the dtype is below the first edge, or above the last.
pub const ALL_UNDER: u32 = 2;
pub const ALL_OVER: u32 = 4;

/// In memory it is followed by a mark for each edge. One that no element reaches is the greatest key.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ruler {
    /// The keys that have a bin.
    pub least: u64,
    pub greatest: u64,
    pub origin: f64,
    pub bins_per_unit: f64,
    pub flags: u32,
    /// The last bin that an element reaches.
    pub top: u32,
}

impl Ruler {
    pub const WORDS: u64 = (size_of::<Self>() / size_of::<u64>()) as u64;

    /// The words of a ruler with its marks.
    #[inline]
    pub fn words(bins: u32) -> u64 {
        Self::WORDS + u64::from(bins) + 1
    }

    /// The nearest edge, if they were evenly spaced. It never falls as the element rises.
    #[inline(always)]
    pub fn guess(&self, bins: u32, dtype: DType, bits: u64) -> u32 {
        (self.uncut_guess(dtype, bits) as u32).min(bins)
    }

    #[inline(always)]
    pub fn uncut_guess(&self, dtype: DType, bits: u64) -> f32 {
        let distance = match dtype {
            DType::F32 => f32::from_bits(bits as u32) - self.origin as f32,
            _ if dtype.size() <= 2 => f32::convert(dtype, bits) - self.origin as f32,
            _ => (float_value(dtype, bits) - self.origin) as f32,
        };
        distance * self.bins_per_unit as f32 + 0.5
    }

    #[inline(always)]
    pub fn is_even(&self) -> bool {
        self.flags & UNEVEN == 0
    }

    /// The bin of a key that has one on an even ruler, given the mark that it guessed.
    #[inline(always)]
    pub fn beside<K: Ord>(guess: u32, key: K, mark: K) -> u32 {
        guess.wrapping_sub((key < mark).into())
    }

    /// The bins of keys that have one, by a search of the `mark`s.
    #[inline(always)]
    pub fn search<const N: usize>(
        bins: u32,
        keys: [u64; N],
        mark: impl Fn(u32) -> u64,
    ) -> [u32; N] {
        let (mut found, mut left) = ([0; N], bins);
        while left > 1 {
            let half = left / 2;
            (0..N)
                .for_each(|i| found[i] += if keys[i] >= mark(found[i] + half) { half } else { 0 });
            left -= half;
        }
        found
    }

    /// The bin that was `found`, if the key has one.
    #[inline(always)]
    pub fn settle<K: Number + Ord>(&self, key: K, found: u32) -> Option<u32> {
        let has_bins = self.flags & (ALL_UNDER | ALL_OVER) == 0;
        let is_inside = (key >= K::from_bits(self.least)) & (key <= K::from_bits(self.greatest));
        (has_bins & is_inside).then_some(found.min(self.top))
    }

    /// The [kind](super::outliers) of a key that has no bin.
    #[inline]
    pub fn outlier_kind(&self, dtype: DType, key: u64) -> u32 {
        match key {
            _ if !KeyRange::numbers(dtype).contains(key) => NAN,
            _ if key < self.least || self.flags & ALL_UNDER != 0 => UNDER,
            _ => OVER,
        }
    }
}

/// The rulers for one coordinate of the samples.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rulers {
    pub first: Global<u64>,
    /// The words from one slice's ruler to the next, or 0 if they share one.
    pub stride: u64,
    pub bins: u32,
    pub dtype: DType,
}

impl Rulers {
    #[inline]
    pub fn of_slice(&self, slice: u32) -> Global<u64> {
        self.first.add(u64::from(slice) * self.stride)
    }

    /// # Safety
    /// The slice's ruler must have been written.
    #[inline]
    pub unsafe fn load(&self, slice: u32) -> Ruler {
        let words = self.of_slice(slice);
        // SAFETY: the caller's contract.
        bytemuck::cast(core::array::from_fn::<_, { Ruler::WORDS as usize }, _>(|k| unsafe {
            words.add(k as u32).load()
        }))
    }
}
