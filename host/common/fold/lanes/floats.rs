//! Exact sums of floats, side by side.

use super::{BLOCK, Folds, refill, same_kind};
use crate::common::exact::Sum;
use crate::cpu::{prefetched, vectorised, vectorised_for, with_halves};
use crate::dtype::cast::convert;
use crate::{DType, f16};
use bytemuck::{Pod, cast_slice};
use std::any::Any;
use twinops_kernels::cast::float_bits;
use twinops_kernels::exact::{Pair, Scale, two_sum};
use twinops_kernels::fold::Folding;

/// The sums that a row is dealt into, so that no addition waits for the one before.
const WAYS: usize = 16;
/// The lanes that take their terms together.
const GROUP: usize = 16;
/// A sum of `f16`s is a multiple of 2^-24, so below this an `f64` holds it.
const EXACT_HALVES: f64 = (1 << 29) as f64;

/// The halves of a [`Pair`] for each lane.
pub(super) struct Floats {
    folding: Folding,
    highs: Vec<f64>,
    lows: Vec<f64>,
    /// What each lane's pair could not hold. Empty until one needs that.
    rests: Vec<Sum>,
    widened: Vec<f32>,
}

impl Floats {
    pub fn new(folding: Folding) -> Self {
        Self {
            folding,
            highs: Vec::new(),
            lows: Vec::new(),
            rests: Vec::new(),
            widened: Vec::new(),
        }
    }

    fn rest(&mut self, lane: usize) -> &mut Sum {
        self.rests.resize(self.highs.len(), Sum::of(Pair::default()));
        &mut self.rests[lane]
    }

    fn sum(&self, lane: usize) -> Sum {
        let mut sum = Sum::of(Pair { high: self.highs[lane], low: self.lows[lane] });
        self.rests
            .get(lane)
            .into_iter()
            .for_each(|rest| sum.absorb(Scale::of(self.folding.dtype), rest));
        sum
    }

    /// Narrow terms seldom round, and to see that a sum `is_exact` is cheaper than to find its error.
    #[inline(always)]
    fn add_all<T: Pod + Into<f64>, Wide: Copy + Into<f64>>(
        &mut self,
        terms: &[T],
        widen: impl Fn(&[T; GROUP]) -> [Wide; GROUP],
        is_exact: impl Fn([f64; 2], f64) -> bool,
    ) {
        let mut done = 0;
        while done < terms.len() {
            let pairs = self.highs[done..]
                .as_chunks_mut::<GROUP>()
                .0
                .iter_mut()
                .zip(self.lows[done..].as_chunks_mut::<GROUP>().0);
            for ((highs, lows), terms) in pairs.zip(prefetched::<T, GROUP>(&terms[done..]).0) {
                let terms = widen(terms);
                let (mut new_highs, mut new_lows, mut fits) = (*highs, *lows, true);
                let mut are_exact = true;
                for i in 0..GROUP {
                    new_highs[i] = highs[i] + terms[i].into();
                    are_exact &= is_exact([highs[i], terms[i].into()], new_highs[i]);
                }
                if are_exact {
                    (*highs, done) = (new_highs, done + GROUP);
                    continue;
                }
                for i in 0..GROUP {
                    let [high, error] = two_sum(highs[i], terms[i].into());
                    let [low, rest] = two_sum(lows[i], error);
                    (new_highs[i], new_lows[i], fits) = (high, low, fits & (rest == 0.0));
                }
                if !fits {
                    break;
                }
                (*highs, *lows, done) = (new_highs, new_lows, done + GROUP);
            }
            let end = terms.len().min(done + GROUP);
            (done..end).for_each(|lane| self.add_one(lane, terms[lane].into()));
            done = end;
        }
    }

    fn add_doubles(&mut self, terms: &[f64]) {
        vectorised(
            #[inline(always)]
            || self.add_all(terms, |&group| group, |_, _| false),
        );
    }

    /// Lends `add` a row of floats that `f32` holds.
    fn with_singles(&mut self, row: &[u8], add: impl FnOnce(&mut Self, &[f32])) {
        let dtype = self.folding.dtype;
        if dtype == DType::F32 {
            return add(self, cast_slice(row));
        }
        let mut widened = std::mem::take(&mut self.widened);
        widened.resize(row.len() / dtype.size(), 0.0);
        convert(dtype, row, &mut widened);
        add(self, &widened);
        self.widened = widened;
    }

    /// Adds to lane 0.
    fn add_in_pairs<T: Pod + Into<f64>>(&mut self, terms: &[T]) {
        let (groups, mut rest) = prefetched::<T, WAYS>(terms);
        let (parts, lost) = vectorised(
            #[inline(always)]
            || {
                let (mut highs, mut lows, mut lost) = ([0.0; WAYS], [0.0; WAYS], [0.0; WAYS]);
                for group in groups {
                    for i in 0..WAYS {
                        let [high, error] = two_sum(highs[i], group[i].into());
                        let [low, rest] = two_sum(lows[i], error);
                        (highs[i], lows[i], lost[i]) = (high, low, lost[i] + rest.abs());
                    }
                }
                ([highs, lows], lost)
            },
        );
        match lost == [0.0; WAYS] {
            true => parts.as_flattened().iter().for_each(|&part| self.add_one(0, part)),
            false => rest = terms,
        }
        rest.iter().for_each(|&term| self.add_one(0, term.into()));
    }

    #[inline]
    fn add_one(&mut self, lane: usize, term: f64) {
        let (mut pair, scale) =
            (Pair { high: self.highs[lane], low: self.lows[lane] }, Scale::of(self.folding.dtype));
        pair.add(term, |rest| self.rest(lane).add(scale, rest));
        (self.highs[lane], self.lows[lane]) = (pair.high, pair.low);
    }
}

/// Whether the terms' exponents are so close that no order of addition in `f64` can round.
#[inline(always)]
fn are_close(terms: &[f32]) -> bool {
    let (mut least, mut greatest) = (u32::MAX, 0);
    for magnitude in terms.iter().map(|term| term.abs().to_bits()) {
        // A zero wraps round, and so does not count as the least.
        (least, greatest) = (least.min(magnitude.wrapping_sub(1)), greatest.max(magnitude));
    }
    let spread =
        (greatest >> 23).saturating_sub(least >> 23) + terms.len().next_power_of_two().ilog2();
    spread <= f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS
}

#[inline(always)]
fn plain_sum<T: Copy + Into<f64>>(terms: &[T], widen: impl Fn(&[T; WAYS]) -> [f32; WAYS]) -> f64 {
    let ((groups, rest), mut sums) = (prefetched::<_, WAYS>(terms), [0.0; WAYS]);
    for group in groups {
        let group = widen(group);
        for i in 0..WAYS {
            sums[i] += f64::from(group[i]);
        }
    }
    sums.into_iter().chain(rest.iter().map(|&term| term.into())).sum()
}

impl Folds for Floats {
    fn reset(&mut self, lanes: usize) {
        refill(&mut self.highs, lanes, 0.0);
        refill(&mut self.lows, lanes, 0.0);
        self.rests.clear();
    }

    fn add(&mut self, row: &[u8], _: u64) {
        match self.folding.dtype {
            DType::F64 => self.add_doubles(cast_slice(row)),
            DType::F16 => with_halves(
                #[inline(always)]
                |halves| {
                    self.add_all(
                        cast_slice(row),
                        #[inline(always)]
                        |group| halves.widen(group),
                        |_, sum| sum.abs() < EXACT_HALVES,
                    )
                },
            ),
            _ => self.with_singles(row, |this, terms| {
                vectorised(
                    #[inline(always)]
                    || {
                        this.add_all(
                            terms,
                            |&group| group,
                            |[a, b], sum| (sum - a == b) & (sum - b == a),
                        )
                    },
                )
            }),
        }
    }

    fn add_along(&mut self, row: &[u8], _: u64) {
        match self.folding.dtype {
            DType::F64 => self.add_in_pairs::<f64>(cast_slice(row)),
            DType::F16 => {
                const { assert!((BLOCK as f64) * f16::MAX.to_f64_const() < EXACT_HALVES) };
                let terms = cast_slice::<_, f16>(row);
                let sum = with_halves(
                    #[inline(always)]
                    |halves| {
                        plain_sum(
                            terms,
                            #[inline(always)]
                            |group| halves.widen(group),
                        )
                    },
                );
                if sum.is_finite() { self.add_one(0, sum) } else { self.add_in_pairs(terms) }
            }
            _ => self.with_singles(row, |this, terms| {
                match vectorised(
                    #[inline(always)]
                    || if are_close(terms) { Some(plain_sum(terms, |&group| group)) } else { None },
                )
                .filter(|sum| sum.is_finite())
                {
                    Some(sum) => this.add_one(0, sum),
                    None => this.add_in_pairs(terms),
                }
            }),
        }
    }

    fn merge(&mut self, other: &dyn Any) {
        let (other, scale) = (same_kind::<Self>(other), Scale::of(self.folding.dtype));
        self.add_doubles(&other.highs);
        self.add_doubles(&other.lows);
        other.rests.iter().enumerate().for_each(|(lane, rest)| self.rest(lane).absorb(scale, rest));
    }

    fn join(&mut self) {
        if self.highs.len() == 1 {
            return;
        }
        let (mut total, scale) = (self.sum(0), Scale::of(self.folding.dtype));
        (1..self.highs.len()).for_each(|lane| total.absorb(scale, &self.sum(lane)));
        self.reset(1);
        self.rests.push(total);
    }

    fn results(&mut self, results: &mut [u64]) {
        let Folding { dtype, result, .. } = self.folding;
        let (highs, lows) = (&self.highs[..], &self.lows[..results.len()]);
        let are_all_high = vectorised_for(
            result,
            #[inline(always)]
            |result| {
                let mut are_all_high = true;
                for ((bits, &high), &low) in results.iter_mut().zip(highs).zip(lows) {
                    (*bits, are_all_high) =
                        (float_bits(result, high + low), are_all_high & (low == 0.0));
                }
                are_all_high
            },
        );
        if are_all_high && self.rests.is_empty() {
            return;
        }
        for (lane, bits) in results.iter_mut().enumerate() {
            if lows[lane] != 0.0 || !self.rests.is_empty() {
                *bits = self.sum(lane).round(Scale::of(dtype), result);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Result, Tensor, f16, sum};

    #[test]
    fn a_column_of_halves_keeps_its_last_bit_past_what_a_double_holds() -> Result<()> {
        const COLUMNS: usize = 16;
        let least = f16::from_bits(1);
        for rows in [8000, 9000, 20_000] {
            let column = [vec![f16::MAX; rows], vec![least], vec![-f16::MAX; rows]].concat();
            let terms = column.iter().flat_map(|&term| [term; COLUMNS]).collect();
            let table = Tensor::from_vec(terms, &[column.len(), COLUMNS])?;
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            assert_eq!(pool.install(|| sum(&table, 0))?.to_vec::<f16>()?, [least; COLUMNS]);
        }
        Ok(())
    }
}
