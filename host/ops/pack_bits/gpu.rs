//! Packing as kernel launches: for the whole bytes of all rows, and then for their short last ones.

use super::plan::{self, Group};
use crate::layout::space::{Axis, Space, step};
use crate::{Tensor, ViewMut};
use twinops_kernels::ops::pack_bits::GROUP;
use twinops_runtime::{Gpu, Result};

pub(super) fn run(gpu: &Gpu, x: &Tensor, out: ViewMut<'_>) -> Result<()> {
    let last = x.shape().len() - 1;
    let (row_len, stride) = (x.shape()[last], x.byte_stride(last));
    let (whole, strides) = (row_len / GROUP, [GROUP as isize * stride, 1]);
    for (bytes, len) in [(0..whole, GROUP), (whole..row_len.div_ceil(GROUP), row_len % GROUP)] {
        let rows = (0..last).rev().map(|axis| Axis {
            len: x.shape()[axis],
            strides: [x.byte_stride(axis), out.byte_stride(axis)],
        });
        let axes = [Axis { len: bytes.len(), strides }].into_iter().chain(rows);
        let groups = Space::new(step([x.address, out.address], strides, bytes.start), axes);
        let group = Group { dtype: x.dtype(), len, stride };
        for piece in groups.in_memory_order().pieces(&gpu.limits).iter() {
            // SAFETY: the plan describes groups of `x`, and their bytes of the exclusive output.
            unsafe { plan::launch(&gpu.limits, piece, group).on(gpu) }?;
        }
    }
    Ok(())
}
