//! A search within a bound takes its queries in batches.

use crate::Tensor;
use twinops_kernels::ops::search::sink::Packing;

/// The queries in a batch, as a power of two.
pub(super) const BATCH_BITS: u32 = 16;

/// One batch's matches, and where they go.
pub(super) struct Batch<'a> {
    pub packing: Packing,
    /// Sorted.
    pub words: &'a Tensor,
    pub first_query: usize,
    /// The matches of earlier batches.
    pub earlier: usize,
    /// The limits, the values and the ids of all batches, which are new.
    pub results: &'a [Tensor; 3],
}
