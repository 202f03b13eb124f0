//! Counts and exact sums for any op that can say which cell a sample falls in.

mod cpu;
mod gpu;
mod ledger;
mod plan;

pub(crate) use gpu::Kernels;

use crate::common::exact::RunningSums;
use crate::layout::axes::Split;
use crate::layout::space::{Axis, Space};
use crate::{DType, Tensor, ViewMut};

/// What a sample's cell depends on.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Elements(&'a Tensor),
    /// The addresses of this tensor's elements, which the op reads itself.
    Addresses(&'a Tensor),
    /// The sample's place on its only axis.
    Number,
    Slice,
}

/// Two inputs and the weights, all of one shape.
pub(crate) struct Samples<'a> {
    inputs: [Input<'a>; 2],
    weights: Option<&'a Tensor>,
    /// One slice's samples, and the slices.
    within: Space<3>,
    slices: Space<3>,
    /// The cells from one slice's first to the next one's.
    pitch: usize,
}

/// Where samples are added.
pub(crate) enum Target<'a> {
    /// A contiguous tensor that is overwritten, with the bytes of scratch memory that may be taken beyond
    /// its own size. On the CPU it must hold zeros.
    New(ViewMut<'a>, usize),
    /// Contiguous `i64` counts, which are added to. There must be no weights.
    Counts(ViewMut<'a>),
    Running(&'a mut RunningSums),
}

/// The scratch memory of an op that has no tighter bound.
pub(crate) const SCRATCH_BYTES: usize = 256 << 20;

impl<'a> Samples<'a> {
    /// With more than one slice, the second input must be the slice.
    pub fn new(
        split: &Split,
        inputs: [Input<'a>; 2],
        weights: Option<&'a Tensor>,
        pitch: usize,
    ) -> Self {
        let operands = [Some(inputs[0]), Some(inputs[1]), weights.map(Input::Elements)];
        let origins = operands.map(|operand| match operand {
            Some(Input::Elements(tensor) | Input::Addresses(tensor)) => tensor.address,
            _ => 0,
        });
        let strides = |axis, slices| {
            operands.map(|operand| match operand {
                Some(Input::Elements(tensor) | Input::Addresses(tensor)) => {
                    tensor.byte_stride(axis)
                }
                Some(Input::Number) => 1,
                Some(Input::Slice) => slices,
                None => 0,
            })
        };
        let [within, slices] =
            [false, true].map(|kept| Space::new(origins, split.strided(kept, strides)));
        Self { inputs, weights, within, slices, pitch }
    }

    fn len(&self) -> usize {
        self.within.len() * self.slices.len()
    }

    /// The samples of the slices on these axes, as the first input lies in memory.
    fn in_memory_order(
        &self,
        origins: [usize; 3],
        slices: impl IntoIterator<Item = Axis<3>>,
    ) -> Space<3> {
        Space::new(origins, self.within.axes.iter().copied().chain(slices)).in_memory_order()
    }

    /// The dtype of each operand that is read for the op.
    fn dtypes(&self) -> [Option<DType>; 3] {
        let [first, second] = self.inputs.map(|input| match input {
            Input::Elements(tensor) => Some(tensor.dtype()),
            _ => None,
        });
        [first, second, self.weights.map(Tensor::dtype)]
    }
}

impl Target<'_> {
    fn cells(&self) -> usize {
        match self {
            Self::New(out, _) | Self::Counts(out) => out.len(),
            Self::Running(sums) => sums.cells(),
        }
    }

    fn scratch_bytes(&self) -> usize {
        match self {
            Self::New(out, beyond) => out.byte_len() + beyond,
            Self::Counts(_) | Self::Running(_) => SCRATCH_BYTES,
        }
    }
}
