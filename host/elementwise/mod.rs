//! Visiting the elements of broadcast operands in the best order, on either kind of device. What is
//! done with each element is the caller's.

mod cpu;
mod plan;

use crate::layout::space::Space;
use crate::{DType, Tensor};

/// The output's number among the operands.
const OUT: usize = 0;

/// Where an operand's elements come from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Tensor(&'a Tensor),
    /// The bits of a value of the job's dtype.
    Constant(u64),
}

impl<'a> Source<'a> {
    pub fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Constant(_) => None,
        }
    }
}

/// An output and its `K - 1` inputs, all on one device.
pub(crate) struct Job<'a, const K: usize> {
    /// What the inputs are converted to. Never `Bool`, which runs as `U8`.
    dtype: DType,
    /// The output comes first. It is not empty, and an input either is it or does not overlap it.
    operands: [Source<'a>; K],
    /// What each operand's elements are read or written as.
    pub dtypes: [DType; K],
}

impl<'a, const K: usize> Job<'a, K> {
    pub fn new(dtype: DType, operands: [Source<'a>; K]) -> Self {
        let dtypes = operands.map(|operand| operand.tensor().map_or(dtype, Tensor::dtype));
        Self { dtype, operands, dtypes }
    }

    /// In the output's order.
    fn elements(&self) -> Space<K> {
        let tensors = self.operands.map(Source::tensor);
        Space::of(tensors[OUT].map_or(&[], Tensor::shape), tensors).in_memory_order()
    }
}
