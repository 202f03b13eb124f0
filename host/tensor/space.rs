//! From tensors to the space of their elements.

use super::Tensor;
use crate::layout::space::{Axis, Space};

impl<const K: usize> Space<K> {
    /// The row-major space of `shape`, which every operand must broadcast to. `None` stands for an
    /// operand that is not in memory: its addresses are all 0.
    pub fn of(shape: &[usize], operands: [Option<&Tensor>; K]) -> Self {
        let axes = shape.iter().rev().enumerate().map(|(from_end, &len)| {
            let stride =
                |t: &Tensor| t.layout.broadcast_stride(from_end) * t.dtype().size() as isize;
            Axis { len, strides: operands.map(|operand| operand.map_or(0, stride)) }
        });
        Self::new(operands.map(|operand| operand.map_or(0, |tensor| tensor.address)), axes)
    }
}
