//! Many sums that one thread keeps.

use super::{LongSpill, Sum};
use crate::cpu::{prefetch, zeroed_vec};
use crate::{DType, Result};
use arrayvec::ArrayVec;
use std::collections::HashMap;
use std::hint::cold_path;
use twinops_kernels::exact::{Pair, Scale, Spill, two_sum};

/// How many terms ahead to ask for a cell.
const AHEAD: usize = 32;

pub(crate) struct PairTable {
    scale: Scale,
    /// The high and the low part of each cell's [`Pair`].
    parts: Vec<f64>,
    /// Whether all the high parts come first. Narrow terms seldom reach the low ones, which then take no
    /// room in the caches.
    lie_apart: bool,
    rounds_often: bool,
    spills: HashMap<usize, LongSpill>,
}

impl PairTable {
    /// For `terms` of this dtype.
    pub fn new(scale: Scale, terms: DType, cells: usize) -> Result<Self> {
        let (parts, lie_apart) = (zeroed_vec(2 * cells)?, terms != DType::F64);
        Ok(Self { scale, parts, lie_apart, rounds_often: false, spills: HashMap::new() })
    }

    /// A term is dropped if there is no such cell.
    #[inline(always)]
    pub fn add(&mut self, cell: usize, term: f64) {
        self.add_each(&[cell as u64], &[term], self.lie_apart);
    }

    /// Adds each term to its cell.
    #[inline(never)]
    pub fn add_all(&mut self, cells: &[u64], terms: &[f64]) {
        if !self.lie_apart {
            return self.add_each(cells, terms, false);
        }
        let done = if self.rounds_often { 0 } else { self.add_to_highs(cells, terms) };
        self.add_each(&cells[done..], &terms[done..], true);
    }

    /// With no branch on whether a high part rounds, which may be hard to predict.
    #[inline(always)]
    fn add_each(&mut self, cells: &[u64], terms: &[f64], lie_apart: bool) {
        let parts = &mut self.parts[..];
        let (first, len) = (parts.as_ptr(), parts.len() / 2);
        let ask = |&cell: &u64| {
            let asked = &places(cell as usize, len, lie_apart)[..if lie_apart { 2 } else { 1 }];
            asked.iter().for_each(|&place| prefetch(first.wrapping_add(place).addr()));
        };
        cells.iter().take(AHEAD).for_each(ask);
        for (nth, (&cell, &term)) in cells.iter().zip(terms).enumerate() {
            cells.get(nth + AHEAD).into_iter().for_each(ask);
            let cell = cell as usize;
            if cell >= len {
                continue;
            }
            let [high_at, low_at] = places(cell, len, lie_apart);
            let mut pair = Pair { high: parts[high_at], low: parts[low_at] };
            let [high, error] = two_sum(pair.high, term);
            match two_sum(pair.low, error) {
                [low, 0.0] => pair = Pair { high, low },
                _ => pair.add(term, |rest| spill(&mut self.spills, self.scale, cell, rest)),
            }
            (parts[high_at], parts[low_at]) = (pair.high, pair.low);
        }
    }

    /// Takes whole groups of terms, and returns how many terms that is. The parts must lie apart.
    fn add_to_highs(&mut self, cells: &[u64], terms: &[f64]) -> usize {
        const GROUP: usize = 8;
        /// With more roundings than this in one call, the branch costs more than it saves.
        const FEW_ROUNDINGS: usize = 32;
        let (first, len) = (self.parts.as_ptr(), self.parts.len() / 2);
        let ask = |&cell: &u64| prefetch(first.wrapping_add(cell as usize).addr());
        cells.iter().take(AHEAD).for_each(ask);
        let (groups, mut roundings) = (cells.as_chunks::<GROUP>().0, 0);
        let mut left = ArrayVec::<_, GROUP>::new();
        for (nth, (cells, terms)) in groups.iter().zip(terms.as_chunks::<GROUP>().0).enumerate() {
            groups.get(nth + AHEAD / GROUP).unwrap_or(cells).iter().for_each(ask);
            let highs = &mut self.parts[..len];
            for i in 0..GROUP {
                let (cell, term) = (cells[i] as usize, terms[i]);
                let Some(high) = highs.get_mut(cell) else { continue };
                let sum = *high + term;
                if sum - *high == term && sum - term == *high {
                    *high = sum;
                } else {
                    cold_path();
                    left.push((cell, term));
                }
            }
            while let Some((cell, term)) = left.pop() {
                self.add(cell, term);
                roundings += 1;
            }
        }
        self.rounds_often = roundings > FEW_ROUNDINGS;
        groups.len() * GROUP
    }

    /// A cell's sum over all the tables, if it is only in their high parts and those add without rounding.
    #[inline]
    pub fn plain_total(tables: &[Self], cell: usize) -> Option<f64> {
        tables.iter().try_fold(0.0, |total, table| {
            let [high_at, low_at] = places(cell, table.parts.len() / 2, table.lie_apart);
            let [total, error] = two_sum(total, table.parts[high_at]);
            (error == 0.0 && table.parts[low_at] == 0.0 && table.spills.is_empty()).then_some(total)
        })
    }

    #[inline]
    pub fn add_cell_to(&self, cell: usize, sum: &mut Sum) {
        let [high_at, low_at] = places(cell, self.parts.len() / 2, self.lie_apart);
        sum.add_pair(self.scale, Pair { high: self.parts[high_at], low: self.parts[low_at] });
        if !self.spills.is_empty()
            && let Some(spill) = self.spills.get(&cell)
        {
            sum.add_spill(self.scale, spill);
        }
    }
}

/// Of a cell's high and low part.
#[inline(always)]
fn places(cell: usize, cells: usize, lie_apart: bool) -> [usize; 2] {
    if lie_apart { [cell, cell.wrapping_add(cells)] } else { [cell << 1, cell << 1 | 1] }
}

#[inline(never)]
fn spill(spills: &mut HashMap<usize, LongSpill>, scale: Scale, cell: usize, rest: f64) {
    spills.entry(cell).or_insert_with(Spill::none).add(scale, rest);
}

#[cfg(test)]
mod tests {
    use super::{DType, Pair, PairTable, Scale, Sum};

    #[test]
    fn sums_are_exact_however_often_they_round() {
        const CELLS: usize = 37;
        let mut random = fastrand::Rng::with_seed(1);
        for dtype in [DType::F32, DType::F64] {
            for (spread, one_in) in [(1, 1), (40, 200), (40, 1), (120, 200), (120, 1)] {
                let scale = Scale::of(dtype);
                let mut table = PairTable::new(scale, dtype, CELLS).unwrap();
                let mut expected = vec![Sum::of(Pair::default()); CELLS];
                for len in [509, 3, 512, 512] {
                    let mut sample = |_| {
                        let bits =
                            if random.u32(..one_in) == 0 { random.i32(-spread..spread) } else { 0 };
                        let cell =
                            [random.u64(..2 * CELLS as u64), u64::MAX][random.usize(..9) / 8];
                        (cell, f64::from(random.f32() - 0.3) * 2f64.powi(bits))
                    };
                    let (cells, terms): (Vec<_>, Vec<_>) = (0..len).map(&mut sample).unzip();
                    table.add_all(&cells, &terms);
                    for (&cell, &term) in cells.iter().zip(&terms) {
                        expected
                            .get_mut(cell as usize)
                            .into_iter()
                            .for_each(|sum| sum.add(scale, -term));
                    }
                }
                for (cell, mut sum) in expected.into_iter().enumerate() {
                    table.add_cell_to(cell, &mut sum);
                    assert_eq!(sum.round(scale, DType::F64), 0, "{dtype}, over {spread} bits");
                }
            }
        }
    }
}
