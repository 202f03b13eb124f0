//! Many sums that one thread keeps.

use super::{LongSpill, Sum};
use crate::Result;
use crate::cpu::{prefetch, zeroed_vec};
use std::collections::HashMap;
use twinops_kernels::exact::{Pair, Scale, Spill, two_sum};

pub(crate) struct PairTable {
    scale: Scale,
    pairs: Vec<Pair>,
    spills: HashMap<usize, LongSpill>,
}

impl PairTable {
    pub fn new(scale: Scale, cells: usize) -> Result<Self> {
        Ok(Self { scale, pairs: zeroed_vec(cells)?, spills: HashMap::new() })
    }

    /// A term is dropped if there is no such cell.
    #[inline(always)]
    pub fn add(&mut self, cell: usize, term: f64) {
        if let Some(pair) = self.pairs.get_mut(cell) {
            pair.add(term, |rest| spill(&mut self.spills, self.scale, cell, rest));
        }
    }

    /// Adds each term to its cell.
    #[inline(never)]
    pub fn add_all(&mut self, cells: &[u64], terms: &[f64]) {
        const AHEAD: usize = 32;
        let (first, are_doubles) = (self.pairs.as_ptr(), self.scale == Scale::DOUBLE);
        let ask = |&cell: &u64| prefetch(first.wrapping_add(cell as usize).addr());
        cells.iter().take(AHEAD).for_each(ask);
        for (nth, (&cell, &term)) in cells.iter().zip(terms).enumerate() {
            cells.get(nth + AHEAD).into_iter().for_each(ask);
            match are_doubles {
                true => self.add_double(cell as usize, term),
                false => self.add(cell as usize, term),
            }
        }
    }

    /// As [`add`](Self::add), with no branch on whether the first sum is exact, which for doubles is hard to predict.
    #[inline(always)]
    fn add_double(&mut self, cell: usize, term: f64) {
        let Some(pair) = self.pairs.get_mut(cell) else { return };
        let [high, error] = two_sum(pair.high, term);
        match two_sum(pair.low, error) {
            [low, 0.0] => *pair = Pair { high, low },
            _ => self.add(cell, term),
        }
    }

    #[inline]
    pub fn add_cell_to(&self, cell: usize, sum: &mut Sum) {
        sum.add_pair(self.scale, self.pairs[cell]);
        if !self.spills.is_empty()
            && let Some(spill) = self.spills.get(&cell)
        {
            sum.add_spill(self.scale, spill);
        }
    }
}

#[inline(never)]
fn spill(spills: &mut HashMap<usize, LongSpill>, scale: Scale, cell: usize, rest: f64) {
    spills.entry(cell).or_insert_with(Spill::none).add(scale, rest);
}
