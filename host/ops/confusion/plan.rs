//! Which kernel counts a confusion matrix, and what it keeps in shared memory.

use crate::DType;
use crate::common::tally::gpu::{replicate, tally_cells};
use twinops_device::kernel::Kernel;
use twinops_kernels::ops::confusion::bytes;
use twinops_kernels::ops::confusion::count::{self, CountArgs};
use twinops_kernels::ops::confusion::samples::{Bytes, Mixed, SampleReader};
use twinops_kernels::tally::ReplicatedPlan;
use twinops_runtime::Limits;

/// Rows are worth holding beside the diagonal if one in this many fits. They cost a good model's
/// 64-bit labels a tenth of their speed, and save a poor one's half of their time.
const FEWEST_ROWS_HELD: usize = 2;

/// Rows leave no room for copies of a cell, and on older cards lanes that count one take turns.
const OLDEST_CARD_FOR_ROWS: (u32, u32) = (8, 0);

/// The kernels that read samples in one way.
#[derive(Clone, Copy)]
pub struct Family {
    pub pack_len: usize,
    pub unroll: usize,
    pub cell_size: usize,

    whole: &'static Kernel<CountArgs>,
    diagonal: &'static Kernel<CountArgs>,
    /// Only for counts.
    rows: Option<&'static Kernel<CountArgs>>,
}

impl Family {
    pub fn of(labels: [DType; 2], weights: Option<DType>, classes: u32) -> Self {
        use count::*;
        let reads_as_u8 = |dtype: DType| {
            dtype.size() == 1
                && classes <= if dtype == DType::I8 { 128 } else { bytes::MAX_CLASSES }
        };
        match weights {
            None if labels.into_iter().all(reads_as_u8) => Self {
                rows: Some(&confusion_rows_bytes),
                ..Self::reading::<Bytes>(&confusion_whole_bytes, &confusion_diagonal_bytes)
            },
            None => Self {
                rows: Some(&confusion_rows),
                ..Self::reading::<Mixed<u32>>(&confusion_whole, &confusion_diagonal)
            },
            Some(_) => Self::reading::<Mixed<u64>>(
                &confusion_whole_int_weights,
                &confusion_diagonal_int_weights,
            ),
        }
    }

    /// For samples that are renamed as they are read.
    pub fn renaming(weights: Option<DType>) -> Self {
        use count::*;
        match weights {
            None => Self::reading::<Mixed<u32, true>>(
                &confusion_renamed_whole,
                &confusion_renamed_diagonal,
            ),
            Some(_) => Self::reading::<Mixed<u64, true>>(
                &confusion_renamed_whole_int_weights,
                &confusion_renamed_diagonal_int_weights,
            ),
        }
    }

    fn reading<R: SampleReader>(
        whole: &'static Kernel<CountArgs>,
        diagonal: &'static Kernel<CountArgs>,
    ) -> Self {
        let cell_size = size_of::<R::Weight>();
        Self { pack_len: R::PACK_LEN, unroll: R::UNROLL, cell_size, whole, diagonal, rows: None }
    }

    pub fn counter(
        &self,
        limits: &Limits,
        classes: usize,
        samples: usize,
    ) -> (&'static Kernel<CountArgs>, ReplicatedPlan) {
        let room = tally_cells(limits, self.cell_size);
        let rows = self.rows.filter(|_| limits.compute_capability >= OLDEST_CARD_FOR_ROWS);
        let (kernel, cells) = match (classes * classes, rows) {
            (cells, _) if cells <= room => (self.whole, cells),
            // A block clears and sums all that it holds, which a small batch does not repay.
            (cells, Some(rows)) if cells <= samples.min(room * FEWEST_ROWS_HELD) => (rows, room),
            _ => (self.diagonal, classes.min(room).min(samples)),
        };
        (kernel, replicate(limits, cells, self.cell_size, samples))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DType::*;

    #[test]
    fn the_kernel_follows_the_dtypes_and_the_room_for_the_matrix() {
        let name = |limits, labels, weights, classes| {
            Family::of(labels, weights, classes)
                .counter(limits, classes as usize, 1 << 20)
                .0
                .entry
                .name
        };
        assert_eq!(name(&Limits::H100, [U8, Bool], None, 150), "confusion_whole_bytes");
        assert_eq!(name(&Limits::H100, [U8, U8], None, 250), "confusion_rows_bytes");
        assert_eq!(name(&Limits::TURING, [U8, U8], None, 150), "confusion_diagonal_bytes");
        assert_eq!(name(&Limits::H100, [I8, U8], None, 150), "confusion_whole");
        assert_eq!(name(&Limits::H100, [U8, U8], Some(I16), 200), "confusion_diagonal_int_weights");
    }
}
