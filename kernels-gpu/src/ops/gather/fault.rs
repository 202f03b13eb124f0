//! Indices that are out of bounds.

use super::resolve_index;
use crate::dtype::{DType, extend_int};
use crate::fault::{FindArgs, Rule, find};
use crate::index::MAX_RANK;
use twinops_device::kernels;

/// Tuples of `depth` indices, each into an axis of its own length.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InBounds {
    pub depth: u64,
    pub lens: [u64; MAX_RANK],
}

impl Rule for InBounds {
    #[inline]
    fn offender(&self, position: u64, [dtype, _]: [DType; 2], [bits, _]: [u64; 2]) -> Option<u32> {
        let (component, index) = (position % self.depth.max(1), extend_int(dtype, bits) as i64);
        let is_outside = |axis: usize| resolve_index(index, self.lens[axis]).is_none();
        let offends = |axis: usize| (axis as u64 == component) & is_outside(axis);
        (0..MAX_RANK).fold(false, |found, axis| found | offends(axis)).then_some(0)
    }
}

kernels! {
    FindArgs<InBounds>, threads = 256, resident = 1;
    gather_find_out_of_bounds = find;
}
