//! Counting scores in a fixed table. A score's code never falls as the score rises.
//!
//! Scores of up to 16 bits are their own codes. Wider ones share a grid that is finest where logits lie, and
//! that closes in on 1 as it does on 0, for probabilities. Those two have codes of their own.

use super::{Types, is_nan, key, slot};
use crate::cast::cast;
use crate::dtype::DType;
use crate::tally::located::{Inputs, Locator, NOWHERE, TallyArgs, VisitArgs, tally};
use crate::tally::paged::paged;
use crate::tally::weights::Ones;
use twinops_device::kernels;

/// From each power of two on, the bits of a magnitude that are kept below its leading one. Language
/// models' logits often lie close together around -100.
const STRETCHES: [(i32, u32); 8] =
    [(-127, 3), (-32, 8), (-16, 10), (-8, 11), (-4, 12), (5, 14), (8, 8), (16, 3)];

/// For each stretch, what is added to a magnitude's kept bits so that the levels run on from 1.
const OFFSETS: [i32; 8] = {
    let (mut offsets, mut k) = ([1; 8], 1);
    while k < offsets.len() {
        let (exponent, kept) = (STRETCHES[k].0 + 127, STRETCHES[k].1);
        offsets[k] = offsets[k - 1] + (exponent << STRETCHES[k - 1].1) - (exponent << kept);
        k += 1;
    }
    offsets
};

/// The level of a magnitude, from the bits of its `f32`. Up to the finest stretch, the line of the
/// magnitude's own is the highest, and from there on it is the lowest.
#[inline(always)]
const fn level(bits: u32) -> u32 {
    let (mut level, mut k) = (0, 0);
    while k < STRETCHES.len() {
        let line = (bits >> (23 - STRETCHES[k].1)) as i32 + OFFSETS[k];
        let is_finer = k == 0 || STRETCHES[k].1 > STRETCHES[k - 1].1;
        level = if (line > level) == is_finer { line } else { level };
        k += 1;
    }
    if bits == 0 { 0 } else { level as u32 }
}

/// The codes of 0 and 1.
pub const ZERO: u32 = level(f32::INFINITY.to_bits());
const ONE: u32 = ZERO + 2 * level(0.5f32.to_bits());
const BEYOND_ONE: u32 = ONE + 1 - level(1f32.to_bits());

/// A score's place on the grid, as a level above or below an anchor.
macro_rules! on_grid {
    ($score:expr) => {{
        let score = $score;
        let is_near_one = score > 0.5 && score <= 1.0;
        let distance = if is_near_one { 1.0 - score } else { score.abs() };
        let level = level((distance as f32).to_bits().max((distance != 0.0).into()));
        let anchor = if is_near_one {
            ONE
        } else if score > 1.0 {
            BEYOND_ONE
        } else {
            ZERO
        };
        if is_near_one || score < 0.0 { anchor - level } else { anchor + level }
    }};
}

#[inline]
pub fn codes(dtype: DType) -> u32 {
    if dtype.size() <= 2 { 1 << (8 * dtype.size()) } else { BEYOND_ONE + ZERO + 1 }
}

#[inline(always)]
pub fn code(dtype: DType, bits: u64) -> u32 {
    match dtype {
        _ if dtype.size() <= 2 => key(dtype, bits) as u32,
        DType::F64 => on_grid!(f64::from_bits(bits)),
        _ => on_grid!(f32::from_bits(cast(dtype, DType::F32, bits) as u32)),
    }
}

/// The table is `[classes, codes, 2]`, with the negatives before the positives.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Grid {
    pub types: Types,
    pub classes: u32,
}

impl Grid {
    /// The code of a score, or `None` for NaN.
    #[inline(always)]
    pub fn read(dtype: DType, bits: u64) -> Option<u32> {
        (!is_nan(dtype, bits)).then(|| code(dtype, bits))
    }

    #[inline(always)]
    pub fn cell(&self, code: Option<u32>, slot: u32) -> u64 {
        match code {
            Some(code) if slot < 2 * self.classes => {
                ((slot / 2 * codes(self.types.scores) + code) * 2 + slot % 2).into()
            }
            _ => NOWHERE,
        }
    }
}

impl Locator for Grid {
    const OPERANDS: usize = 2;

    #[inline]
    fn size(&self, operand: usize) -> u32 {
        self.types.size(operand)
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        (self.types == Types::USUAL && self.classes == 1)
            .then_some(Self { types: Types::USUAL, classes: 1 })
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N] {
        let codes = inputs.decode::<N, 8, _>(0, self.types.scores, Self::read);
        let slots = inputs.decode::<N, 8, _>(1, self.types.slots, slot);
        let cells = core::array::from_fn(|nth| self.cell(codes[nth], slots[nth]));
        (0..N).for_each(|nth| *stray |= cells[nth] == NOWHERE);
        cells
    }
}

kernels! {
    TallyArgs<Grid>, threads = 512, resident = 1;
    classifier_count = tally::<Grid, Ones, 2>;
}

kernels! {
    VisitArgs<Grid>, threads = 896, resident = 1;
    classifier_count_paged = paged::<Grid>;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tally::paged::{MOST_PAGES, PAGE_CELLS};

    #[test]
    fn codes_rise_with_the_scores_and_fill_the_table() {
        let mut scores = std::vec::Vec::from_iter(
            (0..=0x7f80_0000).step_by(0x800).map(|bits| f64::from(f32::from_bits(bits))),
        );
        scores.extend((1..=53).map(|bits| 1.0 - 0.5f64.powi(bits)).chain([
            1e-300,
            1.0 + f64::EPSILON,
            f64::MAX,
        ]));
        scores.extend(scores.clone().iter().map(|score| -score));
        scores.sort_by(f64::total_cmp);
        let of = |score: f64| code(DType::F64, score.to_bits());
        assert!(2 * codes(DType::F64) <= MOST_PAGES * PAGE_CELLS);
        assert!(scores.iter().map(|&score| of(score)).is_sorted());
        assert_eq!([f64::NEG_INFINITY, f64::INFINITY].map(of), [0, codes(DType::F64) - 1]);
        assert_eq!([-1e-300, -0.0, 0.0, 1e-300].map(of), [ZERO - 1, ZERO, ZERO, ZERO + 1]);
        assert!(of(1.0 - f64::EPSILON / 2.0) < of(1.0) && of(1.0) < of(1.0 + f64::EPSILON));
    }
}
