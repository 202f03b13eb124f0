//! From a [`Space`] to what kernels index with, which is 32-bit.

use crate::layout::space::{Axis, Space};
use std::borrow::Cow;
use twinops_kernels::index::{Divisor, Indexer};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::walk::Walk;
use twinops_runtime::{Limits, global};

/// A card's memory is read and written in sectors of this many bytes.
pub(crate) const SECTOR_BYTES: usize = 32;

/// The alignment that a kernel needs to move `bytes` bytes as vectors.
pub fn vector_alignment(bytes: usize) -> usize {
    bytes.clamp(1, VECTOR_BYTES)
}

/// The widest unit, up to a vector, that divides all of these addresses, strides and lengths.
pub fn widest_unit(bytes: impl IntoIterator<Item = usize>) -> usize {
    1 << bytes.into_iter().fold(VECTOR_BYTES, |bits, bytes| bits | bytes).trailing_zeros()
}

fn span<const K: usize>(axis: &Axis<K>, k: usize) -> usize {
    (axis.len - 1) * axis.strides[k].unsigned_abs()
}

fn indexer<const K: usize>(axes: &[Axis<K>]) -> Indexer<K> {
    Indexer::new(axes.iter().map(|axis| (axis.len, axis.strides.map(|stride| stride as i32))))
}

impl<const K: usize> Space<K> {
    /// Parts that are each within the reach of one launch. None is empty.
    pub fn pieces(&self, limits: &Limits) -> Cow<'_, [Self]> {
        let (len, reach, mut pieces) = (self.len(), limits.launch_reach, Vec::new());
        if len > 0 && len <= reach && self.too_wide(reach).is_none() {
            return std::slice::from_ref(self).into();
        }
        if len > 0 {
            self.halve_into(reach, &mut pieces);
        }
        pieces.into()
    }

    /// An operand whose elements are further apart than a launch reaches.
    fn too_wide(&self, reach: usize) -> Option<usize> {
        (0..K).find(|&k| self.axes.iter().map(|axis| span(axis, k)).sum::<usize>() > reach)
    }

    fn halve_into(&self, reach: usize, pieces: &mut Vec<Self>) {
        /// A cut at a multiple of this leaves both halves as well aligned as the whole.
        const GRAIN: usize = 256;

        let axis = match self.too_wide(reach) {
            Some(k) => {
                (0..self.axes.len()).max_by_key(|&axis| span(&self.axes[axis], k)).unwrap_or(0)
            }
            None if self.len() > reach => self.axes.len() - 1,
            None => return pieces.push(self.clone()),
        };
        let len = self.axes[axis].len;
        let cut = if len > 2 * GRAIN { (len / 2).next_multiple_of(GRAIN) } else { len / 2 };
        for half in [0..cut, cut..len].map(|range| self.narrow(axis, range)) {
            Self::new(half.origins, half.axes).halve_into(reach, pieces);
        }
    }

    /// Of a [piece](Self::pieces).
    pub fn indexer(&self) -> Indexer<K> {
        indexer(&self.axes)
    }

    /// Parts of up to `most` elements, one after another in the order of visits. None is empty.
    pub fn runs(&self, most: usize) -> Vec<Self> {
        let axis = self.axes.len() - 1;
        let (len, outer) = (self.len(), self.axes[axis].len);
        if len <= most {
            return (len > 0).then(|| self.clone()).into_iter().collect();
        }
        let parts = crate::cpu::pieces(0..outer, (most / (len / outer)).max(1))
            .map(|part| self.narrow(axis, part));
        parts.flat_map(|part| Self::new(part.origins, part.axes).runs(most)).collect()
    }

    /// Of a space with fewer than 2^31 elements.
    pub fn far_indexer(&self) -> Indexer<K, i64> {
        Indexer::new(
            self.axes.iter().map(|axis| (axis.len, axis.strides.map(|stride| stride as i64))),
        )
    }

    /// All the axes but the innermost.
    pub fn rows(&self) -> Self {
        Self::new(self.origins, self.axes[1..].iter().copied())
    }

    /// Of a [piece](Self::pieces) whose operands have elements of `sizes` (0 if not in memory), for a kernel
    /// with `pack_len` elements in a pack.
    pub fn walk(&self, sizes: [usize; K], pack_len: usize) -> Walk<K> {
        let (row, outer) = (self.inner(), &self.axes[1..]);
        let aligns = |head: &usize| {
            (0..K).all(|k| {
                let strides = outer.iter().map(|axis| axis.strides[k] as usize);
                widest_unit(strides.chain([self.origins[k] + head * sizes[k]]))
                    >= vector_alignment(pack_len * sizes[k])
            })
        };
        let aligned_head = (0..pack_len).find(aligns);
        let head = aligned_head.unwrap_or(0).min(row.len);
        let contiguous = (0..K).all(|k| sizes[k] == 0 || row.strides[k] == sizes[k] as isize);
        let packs = if contiguous { (row.len - head) / pack_len } else { 0 };
        let (singles, rows) = (row.len - packs * pack_len, self.len() / row.len);
        Walk {
            origins: self.origins.map(global),
            rows: indexer(outer),
            is_one_row: outer.is_empty(),
            strides: row.strides.map(|stride| stride as i32),
            aligned: aligned_head.is_some(),
            head: head as u32,
            pack_len: pack_len as u32,
            packs: (rows * packs) as u32,
            packs_per_row: Divisor::new(packs.max(1)),
            singles: (rows * singles) as u32,
            singles_per_row: Divisor::new(singles.max(1)),
            packed_len: (packs * pack_len) as u32,
        }
    }
}

/// The threads that a walk can keep busy, if each has `unroll` loads in flight.
pub fn threads_for<const K: usize>(walk: &Walk<K>, unroll: usize) -> usize {
    (walk.packs.max(walk.singles) as usize).div_ceil(unroll)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line<const K: usize>(origins: [usize; K], len: usize, strides: [isize; K]) -> Space<K> {
        Space::new(origins, [Axis { len, strides }])
    }

    #[test]
    fn pieces_cover_a_huge_space_within_the_reach_of_a_launch() {
        let axes = [
            Axis { len: 70_000, strides: [4, -(1 << 33)] },
            Axis { len: 3, strides: [280_000, 0] },
        ];
        let pieces = Space::new([0, 1 << 50], axes).pieces(&Limits::H100).to_vec();
        assert_eq!(pieces.iter().map(Space::len).sum::<usize>(), 210_000);
        assert!(pieces.iter().flat_map(|piece| &piece.axes).all(|axis| axis.strides[1] == 0));

        let pieces = line([0], 5 << 30, [1]).pieces(&Limits::H100).to_vec();
        assert_eq!(pieces.iter().map(Space::len).collect::<Vec<_>>(), [5 << 28; 4]);
    }

    #[test]
    fn a_walk_peels_single_elements_until_every_operand_is_aligned() {
        let walk = line([257, 520], 100, [1, 8]).walk([1, 8], 4);
        assert_eq!((walk.aligned, walk.head, walk.packs, walk.singles), (true, 3, 24, 4));

        let walk = line([257, 512], 100, [1, 1]).walk([1, 1], 16);
        assert_eq!((walk.aligned, walk.head, walk.packs, walk.singles), (false, 0, 6, 4));
    }
}
