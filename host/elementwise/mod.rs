//! Visiting the elements of broadcast operands in the best order, on either kind of device. What is
//! done with each element is the caller's.

mod cpu;
mod gpu;
mod operand;
mod plan;
mod repeated_rows;
mod transposed;

pub(crate) use gpu::bits_of_size;
pub(crate) use operand::Value;
pub use operand::{IntoOperand, Operand};

use crate::layout::space::Space;
use crate::{DType, Tensor};
use std::array::from_fn;

/// The output's number among the operands.
const OUT: usize = 0;

/// Where an operand's elements come from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Tensor(&'a Tensor),
    /// The bits of a value of the type that the function takes.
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
    /// What the function takes each input as, and gives as its result. `Bool` runs as `U8`.
    computed: [DType; K],
    /// The output comes first. It is not empty, and an input either is it or does not overlap it.
    operands: [Source<'a>; K],
    /// What each operand's elements are read or written as.
    pub dtypes: [DType; K],
}

impl<'a, const K: usize> Job<'a, K> {
    /// For a function whose inputs are all converted to `dtype`.
    pub fn new(dtype: DType, operands: [Source<'a>; K]) -> Self {
        let result = operands[OUT].tensor().map_or(dtype, Tensor::dtype);
        Self::typed(from_fn(|k| if k == OUT { result } else { dtype }), operands)
    }

    /// For a function with these types. Each input promotes to its own.
    pub fn typed(dtypes: [DType; K], operands: [Source<'a>; K]) -> Self {
        let computed = dtypes.map(|dtype| if dtype == DType::Bool { DType::U8 } else { dtype });
        let dtypes = from_fn(|k| operands[k].tensor().map_or(computed[k], Tensor::dtype));
        Self { computed, operands, dtypes }
    }

    /// The size of the widest element that the function sees.
    fn widest(&self) -> usize {
        self.computed.iter().fold(1, |widest, dtype| dtype.size().max(widest))
    }

    /// In the output's order.
    fn elements(&self) -> Space<K> {
        let tensors = self.operands.map(Source::tensor);
        Space::of(tensors[OUT].map_or(&[], Tensor::shape), tensors).in_memory_order()
    }
}
