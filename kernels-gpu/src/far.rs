//! From a position to offsets of any size, for kernels whose work cannot be cut into pieces of 2 GB.

use crate::index::{Divisor, MAX_RANK, for_each_axis};
use core::array::from_fn;

/// An [`Indexer`](crate::index::Indexer) with 64-bit strides. Positions are still below 2^31.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FarIndexer<const K: usize> {
    inner_rank: u32,
    lens: [Divisor; MAX_RANK - 1],
    strides: [[i64; K]; MAX_RANK - 1],
    outer_strides: [i64; K],
}

impl<const K: usize> FarIndexer<K> {
    /// From the length and strides of each axis, innermost first.
    pub fn new(mut axes: impl DoubleEndedIterator<Item = (usize, [i64; K])>) -> Self {
        let outer_strides = axes.next_back().map_or([0; K], |(_, strides)| strides);
        let (lens, strides) = ([Divisor::new(1); MAX_RANK - 1], [[0; K]; MAX_RANK - 1]);
        let mut indexer = Self { inner_rank: 0, lens, strides, outer_strides };
        for (axis, (len, strides)) in axes.enumerate() {
            (indexer.lens[axis], indexer.strides[axis]) = (Divisor::new(len), strides);
            indexer.inner_rank += 1;
        }
        indexer
    }

    #[inline]
    pub fn offsets(&self, mut position: u32) -> [i64; K] {
        let advance = |offsets: [i64; K], strides: [i64; K], count: u32| {
            from_fn(|k| offsets[k] + strides[k] * i64::from(count))
        };
        let mut offsets = [0; K];
        for_each_axis::<{ MAX_RANK - 1 }>(self.inner_rank, |axis| {
            let index;
            (position, index) = self.lens[axis].div_rem(position);
            offsets = advance(offsets, self.strides[axis], index);
        });
        advance(offsets, self.outer_strides, position)
    }

    /// With one branch for them all, if there is one axis.
    #[inline]
    pub fn offsets_of_all<const N: usize>(&self, positions: [u32; N]) -> [[i64; K]; N] {
        match self.inner_rank {
            0 => positions
                .map(|position| self.outer_strides.map(|stride| stride * i64::from(position))),
            _ => positions.map(|position| self.offsets(position)),
        }
    }
}
