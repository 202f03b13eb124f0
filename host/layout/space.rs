//! The elements that an op visits, and where each lies in each of its operands. Both the twins and
//! the GPU plans start from this.

use arrayvec::ArrayVec;
use std::array::from_fn;
use std::ops::Range;
use twinops_kernels::index::MAX_RANK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis<const K: usize> {
    pub len: usize,
    /// For each operand, in bytes.
    pub strides: [isize; K],
}

/// A box of indices over `K` operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Space<const K: usize> {
    /// The address of each operand's first element.
    pub origins: [usize; K],
    /// Innermost first, and at least one.
    pub axes: ArrayVec<Axis<K>, MAX_RANK>,
}

impl<const K: usize> Space<K> {
    /// The space of `axes`, innermost first, in the fewest axes that keep the order of visits.
    #[inline]
    pub fn new(origins: [usize; K], axes: impl IntoIterator<Item = Axis<K>>) -> Self {
        let mut space = Self { origins, axes: ArrayVec::new() };
        let merged = &mut space.axes;
        for axis in axes.into_iter().filter(|axis| axis.len != 1) {
            match merged.last_mut() {
                Some(inner) if axis.strides == inner.strides.map(|s| s * inner.len as isize) => {
                    inner.len *= axis.len;
                }
                _ => merged.push(axis),
            }
        }
        if merged.is_empty() {
            merged.push(Axis { len: 1, strides: [0; K] });
        }
        space
    }

    /// The same elements, visited as operand 0 lies in memory. Axes that it repeats on go outermost.
    pub fn in_memory_order(mut self) -> Self {
        for axis in self.axes.iter_mut().filter(|axis| axis.strides[0] < 0 && axis.len > 0) {
            self.origins = step(self.origins, axis.strides, axis.len - 1);
            axis.strides = axis.strides.map(|stride| -stride);
        }
        if self.axes.len() == 1 && self.axes[0].len != 1 {
            return self;
        }
        self.axes.sort_by_key(|axis| (axis.strides[0] == 0, axis.strides[0]));
        Self::new(self.origins, self.axes)
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    pub fn inner(&self) -> Axis<K> {
        self.axes[0]
    }

    /// The part with indices in `range` on one axis. Axes keep their numbers.
    pub fn narrow(&self, axis: usize, range: Range<usize>) -> Self {
        let mut part = self.clone();
        part.origins = step(self.origins, self.axes[axis].strides, range.start);
        part.axes[axis].len = range.len();
        part
    }

    /// Each operand's address for the element that is visited `position`-th.
    pub fn addresses(&self, mut position: usize) -> [usize; K] {
        self.axes.iter().fold(self.origins, |addresses, axis| {
            let index = position % axis.len;
            position /= axis.len;
            step(addresses, axis.strides, index)
        })
    }

    /// Calls `visit` with the addresses and length of each run along the inner axis that lies
    /// within `positions`.
    #[inline(always)]
    pub fn for_each_run(&self, positions: Range<usize>, mut visit: impl FnMut([usize; K], usize)) {
        if positions.is_empty() {
            return;
        }
        let (inner, outer) = (self.inner(), &self.axes[1..]);
        let mut rest = positions.start / inner.len;
        let mut indices = [0; MAX_RANK];
        let mut row = self.origins;
        for (index, axis) in indices.iter_mut().zip(outer) {
            (*index, rest) = (rest % axis.len, rest / axis.len);
            row = step(row, axis.strides, *index);
        }
        let (mut column, mut left) = (positions.start % inner.len, positions.len());
        while left > 0 {
            let len = left.min(inner.len - column);
            visit(step(row, inner.strides, column), len);
            (column, left) = (0, left - len);
            for (index, axis) in indices.iter_mut().zip(outer) {
                *index += 1;
                row = step(row, axis.strides, 1);
                if *index < axis.len {
                    break;
                }
                *index = 0;
                row = step(row, axis.strides.map(|stride| -stride), axis.len);
            }
        }
    }
}

/// The addresses `count` strides further on.
#[inline(always)]
pub(crate) fn step<const K: usize>(
    from: [usize; K],
    strides: [isize; K],
    count: usize,
) -> [usize; K] {
    from_fn(|k| from[k].wrapping_add_signed(strides[k] * count as isize))
}
