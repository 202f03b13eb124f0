//! Outputs that share memory with an input, as tensors over foreign memory can.

use super::within_device;
use crate::{Result, Tensor, ViewMut};
use std::ops::Range;

impl Tensor {
    /// From the lowest address of any element to just past the highest.
    fn extent(&self) -> Range<usize> {
        let mut extent = self.address..self.address.wrapping_add(self.dtype().size());
        for (axis, &len) in self.shape().iter().enumerate() {
            let reach = (len as isize - 1) * self.byte_stride(axis);
            let end = if reach < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.wrapping_add_signed(reach);
        }
        extent
    }

    /// False only if the two, which are on one device, have no byte in common.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let (own, others) = (self.extent(), other.extent());
        own.start < others.end && others.start < own.end && !self.is_empty() && !other.is_empty()
    }

    /// Whether each index of `out` names the same element in this tensor, which broadcasts to it.
    pub(crate) fn coincides_with(&self, out: &Self) -> bool {
        let agree = |axis| self.layout.broadcast_stride(axis) == out.layout.broadcast_stride(axis);
        (self.address, self.dtype()) == (out.address, out.dtype())
            && (0..out.shape().len()).all(agree)
    }
}

impl ViewMut<'_> {
    /// Has `write` fill this view as if it had read all of `inputs` first. If one may overlap the
    /// view, the result goes through a tensor of its own.
    pub(crate) fn write_apart_from<'i, R>(
        &self,
        op: &'static str,
        inputs: impl IntoIterator<Item = &'i Tensor>,
        write: impl FnOnce(ViewMut<'_>) -> Result<R>,
    ) -> Result<R> {
        if !inputs.into_iter().any(|input| input.may_overlap(self)) {
            return write(ViewMut::new(self.alias(self.layout.clone(), 0)));
        }
        let mut staged = Tensor::unfilled(op, self.device(), self.dtype(), self.shape())?;
        let result = write(staged.view_mut())?;
        within_device(&staged, self)?;
        Ok(result)
    }
}
