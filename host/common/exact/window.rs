//! Sums in a small table, with one addition for each term and no branch.
//!
//! A term is cut at two fixed places. Each part is then a small multiple of a unit, so that many of them
//! add up in an `f64` without rounding. Those sums move to a [`PairTable`] before they could round.

use super::PairTable;
use crate::DType;
use crate::cpu::vectorised;

/// The terms that are cut at a time.
const GROUP: usize = 8;
/// The sums move after at most `2^ROUND_BITS` terms.
const ROUND_BITS: i32 = 18;
/// Longer rounds take as many bits from each part, which terms narrower than `f64` can spare.
const NARROW_ROUND_BITS: i32 = 22;
/// How many bits greater than the first block's a later term may be.
const HEADROOM: i32 = 1;

pub(crate) struct Window {
    /// Each cell's high and low part. One more cell takes the terms that have none.
    sums: Vec<[f64; 2]>,
    cuts: Cuts,
    round_bits: i32,
    terms_left: usize,
}

#[derive(Clone, Copy, Default)]
struct Cuts {
    /// No term that fits is greater.
    limit: f64,
    /// Adding one of these, and taking it away again, rounds to a multiple of a part's unit.
    rounders: [f64; 2],
}

impl Cuts {
    fn around(terms: &[f64], round_bits: i32) -> Self {
        // The exponents at which neither a rounder nor a sum leaves the normal range.
        const FAR: i32 = 900;
        let finite = terms.iter().filter(|term| term.is_finite());
        let greatest = finite.fold(0.0, |most, term| term.abs().max(most));
        let exponent = (greatest.to_bits() >> 52) as i32 - 1023;
        let top = (exponent + 1 + HEADROOM).clamp(-FAR, FAR);
        let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
        let part_bits = f64::MANTISSA_DIGITS as i32 - 1 - round_bits;
        let rounders = [1, 2].map(|part| 1.5 * power(top - part * part_bits + 52));
        Self { limit: power(top), rounders }
    }

    /// The two parts, and whether they fit.
    #[inline(always)]
    fn cut(self, term: f64) -> ([f64; 2], bool) {
        let [first, second] = self.rounders;
        let high = term + first - first;
        let low = term - high;
        ([high, low], (low + second - second == low) & (term.abs() <= self.limit))
    }
}

impl Window {
    /// `None` if moving the sums would cost more than they save.
    pub fn new(cells: usize, terms: usize, dtype: DType) -> Option<Self> {
        const TERMS_PER_CELL: usize = 8;
        /// These fit the second-level cache.
        const MOST_CELLS: usize = 1 << 15;
        let is_repaid = cells <= MOST_CELLS.min(terms / TERMS_PER_CELL);
        is_repaid.then(|| Self {
            sums: vec![[0.0; 2]; cells + 1],
            cuts: Cuts::default(),
            round_bits: if dtype == DType::F64 { ROUND_BITS } else { NARROW_ROUND_BITS },
            terms_left: 0,
        })
    }

    /// Adds a block of terms. Those that do not fit go straight to the `table`, which has the same cells.
    /// `ask` is given the place of every few terms, to spread its requests for memory over the work.
    pub fn add(
        &mut self,
        table: &mut PairTable,
        cells: &[u64],
        terms: &[f64],
        ask: impl Fn(usize),
    ) {
        if self.terms_left < terms.len() {
            self.move_to(table);
            (self.cuts, self.terms_left) =
                (Cuts::around(terms, self.round_bits), 1 << self.round_bits);
        }
        self.terms_left -= terms.len();
        let (cuts, sums) = (self.cuts, &mut self.sums[..]);
        let ((cells, last_cells), (terms, last_terms)) =
            (cells.as_chunks::<GROUP>(), terms.as_chunks::<GROUP>());
        table.add_all(last_cells, last_terms);
        let misfits = vectorised(
            #[inline(always)]
            move || {
                let Some(nowhere) = sums.len().checked_sub(1) else { return 0 };
                let mut misfits = 0;
                for (nth, (cells, terms)) in cells.iter().zip(terms).enumerate() {
                    ask(nth * GROUP);
                    let (mut parts, mut all_fit) = ([[0.0; 2]; GROUP], true);
                    for i in 0..GROUP {
                        let (own, fits) = cuts.cut(terms[i]);
                        (parts[i], all_fit) = (own, all_fit & fits);
                    }
                    if !all_fit {
                        table.add_all(cells, terms);
                        misfits += GROUP;
                        continue;
                    }
                    let plus = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
                    // In a run of one cell, each addition in memory would wait for the one before.
                    if *cells == [cells[0]; GROUP] {
                        let sum = &mut sums[nowhere.min(cells[0] as usize)];
                        *sum = plus(*sum, parts.into_iter().fold([0.0; 2], plus));
                        continue;
                    }
                    for i in 0..GROUP {
                        let sum = &mut sums[nowhere.min(cells[i] as usize)];
                        *sum = plus(*sum, parts[i]);
                    }
                }
                misfits
            },
        );
        // Cuts that do not suit the terms must not last for a long round.
        let penalty = (misfits << (self.round_bits - ROUND_BITS)) - misfits;
        self.terms_left = self.terms_left.saturating_sub(penalty);
    }

    pub fn move_to(&mut self, table: &mut PairTable) {
        for (cell, sum) in self.sums.iter_mut().enumerate() {
            std::mem::take(sum).into_iter().for_each(|part| table.add(cell, part));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Sum;
    use super::{PairTable, ROUND_BITS, Window};
    use crate::DType;
    use twinops_kernels::exact::{Pair, Scale};

    /// Whether the window keeps every bit: its sums, less each term in turn, must come to 0.
    fn is_exact(dtype: DType, len: usize, mut term: impl FnMut(usize) -> f64) -> bool {
        let terms = Vec::from_iter((0..len).map(&mut term));
        let cells = Vec::from_iter((0..len).map(|at| if at % 99 == 0 { u64::MAX } else { 0 }));
        let mut table = PairTable::new(Scale::DOUBLE, dtype, 1).unwrap();
        let mut window = Window::new(1, len, dtype).unwrap();
        for (cells, terms) in cells.chunks(509).zip(terms.chunks(509)) {
            window.add(&mut table, cells, terms, |_| ());
        }
        window.move_to(&mut table);
        let mut sum = Sum::of(Pair::default());
        table.add_cell_to(0, &mut sum);
        let counted = cells.iter().zip(&terms).filter(|&(&cell, _)| cell == 0);
        counted.for_each(|(_, &term)| sum.add(Scale::DOUBLE, -term));
        sum.round(Scale::DOUBLE, DType::F64) == 0
    }

    #[test]
    fn sums_move_before_they_round() {
        let mut random = fastrand::Rng::with_seed(1);
        // The first block puts the limit at 4, which the other terms come close to.
        let term = |at| if at < 509 { 1.0 } else { 4.0 - random.f64() / 9.0 };
        assert!(is_exact(DType::F64, 3 << ROUND_BITS, term));
    }

    #[test]
    fn narrow_terms_outgrow_their_cuts_and_are_kept() {
        let mut random = fastrand::Rng::with_seed(3);
        let term = |at| f64::from(random.f32() * 2f32.powi(at as i32 / 8192 - random.i32(0..40)));
        assert!(is_exact(DType::F32, 2 << ROUND_BITS, term));
    }

    #[test]
    fn terms_of_any_size_are_kept() {
        let mut random = fastrand::Rng::with_seed(2);
        for exponent in [-1074, -1000, -905, -895, -60, 0, 895, 905, 960] {
            for spread in [1, 4, 20, 60] {
                let term = |at| {
                    let bits = if at < 509 { 0 } else { random.i32(-spread..spread) };
                    (random.f64() - 0.3) * f64::from(exponent + bits).exp2()
                };
                assert!(
                    is_exact(DType::F64, 2000, term),
                    "2^{exponent}, spread over {spread} bits"
                );
            }
        }
    }
}
