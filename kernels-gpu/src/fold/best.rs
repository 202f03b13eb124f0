//! The least or greatest element, and where it first is.

use super::{Fold, Folding};
use crate::exact::Ledger;
use crate::number::Int;
use crate::ranking::Ranking;
use bytemuck::{Pod, Zeroable};
use twinops_device::warp::{WARP_SIZE, warp_shuffle_xor};

/// Elements of `SIZE` bytes are ranked as `K`s.
#[derive(Clone, Copy)]
pub struct Best<K, const SIZE: usize> {
    folding: Folding,
    ranking: Ranking<K>,
    zero_gap: K,
    flip: K,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Leader<K> {
    rank: K,
    position: u32,
}

impl<K: Int, const SIZE: usize> Best<K, SIZE> {
    #[inline(always)]
    pub fn rank(&self, bits: u64) -> K {
        let top = K::from_bits(bits << (K::BITS as usize - 8 * SIZE));
        self.ranking.rank_by(top, self.zero_gap, self.flip)
    }

    /// A rank of either width as a number that is never below 0.
    #[inline]
    pub fn key(rank: K) -> u64 {
        (rank.to_bits() << (64 - K::BITS)) ^ 1 << 63
    }
}

impl<K: Int, const SIZE: usize> Fold for Best<K, SIZE> {
    const SIZE: usize = SIZE;
    const IGNORES_REPEATS: bool = true;
    type State = Leader<K>;
    type Spill = ();

    #[inline]
    fn new(folding: Folding) -> Self {
        // As in NumPy, the two zeros tie for a position.
        let zero_gap = K::from_bits((!folding.gives_position()).into());
        let flip = K::from_bits(u64::from(folding.seeks_least()).wrapping_neg());
        Self { folding, ranking: Ranking::of(folding.dtype), zero_gap, flip }
    }

    /// If no element beats this, then all tie, and the first is at 0.
    #[inline]
    fn start() -> Leader<K> {
        Leader { rank: K::min_value(), position: 0 }
    }

    #[inline]
    fn no_spill() {}

    #[inline(always)]
    fn add(&self, state: &mut Leader<K>, (): &mut (), bits: u64, position: u32) {
        let rank = self.rank(bits);
        let leads = rank > { state.rank };
        state.position = if leads { position } else { state.position };
        state.rank = rank.max(state.rank);
    }

    #[inline(always)]
    fn add_all<const N: usize>(
        &self,
        state: &mut Leader<K>,
        (): &mut (),
        bits: [u64; N],
        [first, step]: [u32; 2],
    ) {
        if SIZE <= 2 && N >= 8 && !self.folding.gives_position() {
            // Whatever the dtype, the best element has extreme bits, read with a sign or without.
            let shift = 32 - 8 * SIZE;
            let tops = bits.map(|bits| (bits as u32) << shift);
            let extreme =
                |pick: fn(u32, u32) -> u32| (1..N).fold(tops[0], |a, nth| pick(a, tops[nth]));
            let extremes = [
                extreme(u32::min),
                extreme(u32::max),
                extreme(|a, b| (a as i32).min(b as i32) as u32),
                extreme(|a, b| (a as i32).max(b as i32) as u32),
            ];
            let ranks = extremes.map(|top| self.rank((top >> shift).into()));
            state.rank = (0..ranks.len()).fold(state.rank, |best, k| best.max(ranks[k]));
            return;
        }
        if N > 8 {
            // So many ranks would not stay in registers.
            return (0..N)
                .for_each(|nth| self.add(state, &mut (), bits[nth], first + nth as u32 * step));
        }
        let ranks = bits.map(|bits| self.rank(bits));
        let best = (0..N).fold(state.rank, |best, nth| best.max(ranks[nth]));
        if self.folding.gives_position() && best > { state.rank } {
            let nth =
                (0..N).rev().fold(0, |found, nth| if ranks[nth] == best { nth } else { found });
            state.position = first + nth as u32 * step;
        }
        state.rank = best;
    }

    #[inline]
    unsafe fn absorb(&self, state: &mut Leader<K>, (): &mut (), mask: u32, _: bool) {
        // SAFETY: the caller's contract.
        let (rank, position) = unsafe {
            let rank = warp_shuffle_xor(u32::MAX, state.rank, mask, WARP_SIZE).0;
            (rank, warp_shuffle_xor(u32::MAX, state.position, mask, WARP_SIZE).0)
        };
        if (rank, state.position) > (state.rank, position) {
            *state = Leader { rank, position };
        }
    }

    #[inline]
    fn result(&self, state: Leader<K>, (): &mut ()) -> u64 {
        match self.folding.gives_position() {
            true => state.position.into(),
            false => self.folding.extreme(Self::key(state.rank)),
        }
    }

    #[inline]
    unsafe fn publish(&self, state: Leader<K>, (): &(), ledger: &Ledger, cell: u64) {
        // SAFETY: the caller's contract.
        unsafe { ledger.word(cell, 0).cast::<u64>().fetch_max(Self::key(state.rank)) };
    }

    #[inline]
    fn leader(state: Leader<K>) -> (u64, u32) {
        (Self::key(state.rank), state.position)
    }
}
