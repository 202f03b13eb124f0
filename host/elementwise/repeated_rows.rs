//! One row that is broadcast over many, of small elements, where the rows are not whole vectors.
//!
//! The kernel for any layout moves too few such elements at a time to keep memory busy. But if the
//! row is first written out several times over, the job is one of whole vectors.

use super::OUT;
use crate::DType;
use crate::layout::space::{Axis, Space, step};
use twinops_kernels::elementwise::GENERAL_PACK_LEN;
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::Limits;

/// The rows must be this many times those that are written out, which must also stay in the cache.
const FEWEST_PERIODS: usize = 8;

pub(super) struct RepeatedRows<const K: usize> {
    origins: [usize; K],
    row: Axis<K>,
    rows: usize,
    /// The operand that repeats.
    source: usize,
    pub element_size: usize,
    /// The elements before the output's first aligned vector.
    head: usize,
    /// The fewest elements that make whole rows and whole vectors.
    period: usize,
}

impl<const K: usize> RepeatedRows<K> {
    /// `pack_len` is that of the kernel for whole vectors.
    pub fn find(
        limits: &Limits,
        elements: &Space<K>,
        dtypes: [DType; K],
        pack_len: usize,
    ) -> Option<Self> {
        let &[row, rows] = &elements.axes[..] else { return None };
        let size = dtypes[OUT].size();
        if pack_len <= GENERAL_PACK_LEN || !limits.is_worth_another_launch(elements.len() * size) {
            return None;
        }
        let mut broken = (0..K).filter(|&k| rows.strides[k] != row.strides[k] * row.len as isize);
        let (Some(source), None) = (broken.next(), broken.next()) else { return None };
        let head = elements.origins[OUT].wrapping_neg() % VECTOR_BYTES / size % pack_len;
        let period = row.len * (pack_len >> row.len.trailing_zeros().min(pack_len.ilog2()));
        let element_size = dtypes[source].size();
        let pays = source != OUT
            && rows.strides[source] == 0
            && row.strides[OUT] == size as isize
            && (head > 0 || period > row.len)
            && period * FEWEST_PERIODS <= elements.len()
            && period * element_size * FEWEST_PERIODS <= limits.l2_bytes;
        let origins = elements.origins;
        pays.then_some(Self { origins, row, rows: rows.len, source, element_size, head, period })
    }

    fn copies(&self) -> usize {
        (self.head + self.period).div_ceil(self.row.len)
    }

    pub fn scratch_bytes(&self) -> usize {
        self.copies() * self.row.len * self.element_size
    }

    /// The copy that writes the row out in the scratch.
    pub fn filling(&self, scratch: usize) -> Space<2> {
        let (len, size) = (self.row.len, self.element_size as isize);
        let axes = [
            Axis { len, strides: [size, self.row.strides[self.source]] },
            Axis { len: self.copies(), strides: [size * len as isize, 0] },
        ];
        Space::new([scratch, self.origins[self.source]], axes)
    }

    /// The job over the scratch: its head, its whole periods, and its tail.
    pub fn parts(&self, scratch: usize) -> [Space<K>; 3] {
        let Self { mut origins, row: Axis { mut strides, .. }, source, head, period, .. } = *self;
        (origins[source], strides[source]) = (scratch, self.element_size as isize);
        let mut period_strides = strides.map(|stride| stride * period as isize);
        period_strides[source] = 0;
        let rest = self.row.len * self.rows - head;
        let (body, periods) = (step(origins, strides, head), rest / period);
        let line = |len| Axis { len, strides };
        [
            Space::new(origins, [line(head)]),
            Space::new(body, [line(period), Axis { len: periods, strides: period_strides }]),
            Space::new(step(body, period_strides, periods), [line(rest % period)]),
        ]
    }
}
