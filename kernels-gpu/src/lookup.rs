//! Following indices into a tensor, and finding those that are out of bounds.

use crate::dtype::{DType, extend_int};
use crate::fault::{FindArgs, Rule, find};
use crate::index::{MAX_RANK, for_each_axis};
use twinops_device::{Global, kernels};

/// The place on an axis of length `len` that `index` names. A negative one counts from the end.
#[inline]
fn resolve_index(index: i64, len: u64) -> Option<u64> {
    let place = if index < 0 { (index as u64).wrapping_add(len) } else { index as u64 };
    (place < len).then_some(place)
}

/// From a tuple of indices to its slice of the data.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lookup {
    /// The indices in a tuple.
    pub depth: u32,
    /// Whether they are `i64` and not `i32`.
    pub wide: bool,
    /// The bytes from one index of a tuple to the next.
    pub index_stride: i64,
    /// The length and byte stride of the axis that each indexes.
    pub lens: [u64; MAX_RANK],
    pub strides: [i64; MAX_RANK],
}

impl Lookup {
    /// The bytes that index number `component` of a tuple moves into the data, if it is in bounds.
    #[inline]
    pub fn offset(&self, component: usize, index: i64) -> Option<i64> {
        resolve_index(index, self.lens[component])
            .map(|place| place as i64 * self.strides[component])
    }

    /// The bytes that the tuple at `index` moves into the data. `if_bad` hears of the first of its
    /// indices that is out of bounds.
    ///
    /// # Safety
    /// There must be a tuple at that address.
    #[inline]
    pub unsafe fn follow(
        &self,
        mut index: Global<u8>,
        mut if_bad: impl FnMut(usize, i64),
    ) -> Option<i64> {
        let (mut total, mut in_bounds) = (0, true);
        for_each_axis::<MAX_RANK>(self.depth, |component| {
            // SAFETY: the caller's contract.
            let value = unsafe {
                if self.wide { index.cast().load() } else { index.cast::<i32>().load().into() }
            };
            let offset = self.offset(component, value);
            if in_bounds & offset.is_none() {
                if_bad(component, value);
            }
            in_bounds &= offset.is_some();
            total += offset.unwrap_or(0);
            index = index.byte_offset(self.index_stride);
        });
        in_bounds.then_some(total)
    }
}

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
    lookup_find_out_of_bounds = find;
}
