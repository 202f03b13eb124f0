//! One thread's additions.

use super::stripes::Queues;
use super::{BLOCK, One, Table, WAYS, Weight};
use crate::cpu::{LEAD_BYTES, prefetch, vectorised};
use arrayvec::ArrayVec;

/// The cells to test for a run at a time.
const GROUP: usize = 16;

/// Where one thread adds its samples.
pub(crate) struct Tally<'a, W: Weight>(pub(super) Sums<'a, W>);

pub(super) enum Sums<'a, W: Weight> {
    Direct(Table<'a>),
    Plain(&'a mut [W::Sum]),
    Interleaved(&'a mut [[W::Sum; WAYS]]),
    Queued(Queues<'a, W>),
}

impl<W: Weight> Tally<'_, W> {
    /// Adds up to a [`BLOCK`] of weights, each to the `cell` that its two keys name, if any.
    #[inline(always)]
    pub fn add<K: Copy>(
        &mut self,
        keys: [&[K]; 2],
        weights: &[W],
        mut cell: impl FnMut(K, K) -> Option<usize>,
    ) {
        match &mut self.0 {
            Sums::Interleaved(own) => add_in_turn(own, keys, weights, cell),
            Sums::Plain(own) => add_in_turn::<K, W, 1>(own.as_chunks_mut().0, keys, weights, cell),
            Sums::Direct(_) | Sums::Queued(_) => {
                let mut sums = ArrayVec::<_, BLOCK>::new();
                for ((&a, &b), weight) in keys[0].iter().zip(keys[1]).zip(weights) {
                    if let Some(cell) = cell(a, b) {
                        sums.push((cell, weight.sum()));
                    }
                }
                self.add_sums(sums.iter().copied());
            }
        }
    }

    /// Adds each sum to its cell.
    #[inline(never)]
    pub fn add_sums(&mut self, sums: impl Iterator<Item = (usize, W::Sum)>) {
        let (own, ways) = match &mut self.0 {
            Sums::Direct(table) => return table.add::<W>(sums),
            Sums::Queued(queues) => return queues.add(sums),
            Sums::Plain(own) => (&mut **own, 1),
            Sums::Interleaved(own) => (own.as_flattened_mut(), WAYS),
        };
        sums.for_each(|(cell, more)| own[cell * ways] = W::add(own[cell * ways], more));
    }
}

#[inline(always)]
fn add_in_turn<K: Copy, W: Weight, const N: usize>(
    sums: &mut [[W::Sum; N]],
    keys: [&[K]; 2],
    weights: &[W],
    mut cell: impl FnMut(K, K) -> Option<usize>,
) {
    let mut add = |a: K, b: K, weight: W, way: usize| {
        if let Some(cell) = cell(a, b) {
            sums[cell][way] = W::add(sums[cell][way], weight.sum());
        }
    };
    let [(a, a_rest), (b, b_rest)] = keys.map(<[K]>::as_chunks::<WAYS>);
    let (weights, weights_rest) = weights[..keys[0].len()].as_chunks::<WAYS>();
    for ((a, b), weights) in a.iter().zip(b).zip(weights) {
        prefetch(a.as_ptr().addr() + LEAD_BYTES);
        prefetch(b.as_ptr().addr() + LEAD_BYTES);
        for way in 0..WAYS {
            add(a[way], b[way], weights[way], way % N);
        }
    }
    for ((&a, &b), &weight) in a_rest.iter().zip(b_rest).zip(weights_rest) {
        add(a, b, weight, 0);
    }
}

impl Tally<'_, One> {
    /// Counts each cell. One past the last takes the samples that do not count.
    pub fn count<C: Copy + Eq + Into<u64>>(&mut self, cells: &[C]) {
        let (groups, rest) = cells.as_chunks();
        let left = match &mut self.0 {
            Sums::Plain(own) => {
                count_groups::<C, 1>(groups, own.as_chunks_mut().0);
                rest
            }
            Sums::Interleaved(own) => {
                count_groups(groups, own);
                rest
            }
            Sums::Direct(_) | Sums::Queued(_) => cells,
        };
        self.add_sums(left.iter().map(|&cell| (cell.into() as usize, 1)));
    }
}

/// A group that is all in one cell, as most of a mask is, takes one addition.
fn count_groups<C: Copy + Eq + Into<u64>, const N: usize>(
    groups: &[[C; GROUP]],
    counts: &mut [[u32; N]],
) {
    vectorised(
        #[inline(always)]
        move || {
            for cells in groups {
                if cells.iter().fold(true, |same, &cell| same & (cell == cells[0])) {
                    counts[cells[0].into() as usize][0] += GROUP as u32;
                } else {
                    for (at, &cell) in cells.iter().enumerate() {
                        counts[cell.into() as usize][at % N] += 1;
                    }
                }
            }
        },
    );
}
