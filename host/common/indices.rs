//! What gathers and scatters ask of their indices.

use crate::common::fault::{Check, Offender};
use crate::{DType, Error, Tensor};
use std::array::from_fn;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::lookup::{InBounds, Lookup, lookup_find_out_of_bounds};

/// Indices of `i32` or `i64` into neighbouring axes of some data.
#[derive(Clone, Copy)]
pub(crate) struct Indexed<'a> {
    pub op: &'static str,
    pub data: &'a Tensor,
    pub indices: &'a Tensor,
    pub first_axis: usize,
    /// Whether the last axis of the indices holds tuples. Otherwise each index stands alone.
    pub has_tuples: bool,
}

impl Indexed<'_> {
    /// The axes that a tuple indexes.
    pub fn depth(&self) -> usize {
        if self.has_tuples { self.indices.shape()[self.tuple_rank()] } else { 1 }
    }

    /// The axes of the indices that the tuples are laid out on.
    pub fn tuple_rank(&self) -> usize {
        self.indices.shape().len() - usize::from(self.has_tuples)
    }

    pub fn lookup(&self) -> Lookup {
        let axis = |component| (component < self.depth()).then_some(self.first_axis + component);
        Lookup {
            depth: self.depth() as u32,
            wide: self.indices.dtype() == DType::I64,
            index_stride: if self.has_tuples {
                self.indices.byte_stride(self.tuple_rank()) as i64
            } else {
                0
            },
            lens: from_fn(|c| axis(c).map_or(0, |axis| self.data.shape()[axis] as u64)),
            strides: from_fn(|c| axis(c).map_or(0, |axis| self.data.byte_stride(axis) as i64)),
        }
    }

    pub fn in_bounds(&self) -> Check<InBounds> {
        let (Lookup { depth, lens, .. }, Self { op, first_axis, has_tuples, .. }) =
            (self.lookup(), *self);
        let rule = (InBounds { depth: depth.into(), lens }, &lookup_find_out_of_bounds);
        Check::new(
            op,
            rule,
            [self.indices; 2],
            move |Offender { position, dtype, bits, .. }| {
                let component = position.last().copied().filter(|_| has_tuples).unwrap_or(0);
                let (axis, len) = (first_axis + component, lens[component] as usize);
                Error::IndexOutOfBounds {
                    op,
                    position,
                    index: extend_int(dtype, bits) as i64,
                    axis,
                    len,
                }
            },
        )
    }
}
