//! Scatters: their argument checks, and the split of a call into tuples and slices.

mod cpu;
mod gpu;

use crate::common::indices::Indexed;
use crate::layout::axes::check_axis;
use crate::layout::space::{Axis, Space};
use crate::{DType, Error, Result, Tensor, ViewMut};
use twinops_kernels::fold::{Folding, Kind};

/// The most tuples in one call, so that kernels can number them and their table in 31 bits.
const MOST_TUPLES: usize = 1 << 30;

/// What a scatter makes of an element and its updates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScatterReduction {
    /// The last update replaces it.
    #[default]
    None,
    /// Their sum. For floats that is exact until it is rounded once; ints wrap, and `bool`s give their or.
    Add,
    /// The least of them, or NaN if any is.
    Min,
    /// The greatest of them, or NaN if any is.
    Max,
}

/// ONNX's names: `none`, `add`, `min` and `max`.
impl std::str::FromStr for ScatterReduction {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "none" => Self::None,
            "add" => Self::Add,
            "min" => Self::Min,
            "max" => Self::Max,
            _ => {
                return Err(Error::invalid(
                    "scatter_nd",
                    format!("the reduction must be none, add, min or max, not {name:?}"),
                ));
            }
        })
    }
}

/// A call whose data may be any tensor of the right shape.
#[derive(Clone, Copy)]
pub(crate) struct Scatter<'a> {
    pub op: &'static str,
    /// `i32` or `i64`.
    pub indices: &'a Tensor,
    /// The one axis that they index. Otherwise they are tuples into the leading axes.
    pub axis: Option<usize>,
    pub updates: &'a Tensor,
    pub reduction: ScatterReduction,
}

/// A call whose arguments have been checked. The data is borrowed exclusively, and overlaps no input.
struct Request<'a> {
    indexed: Indexed<'a>,
    /// For each tuple, the addresses of its first index and of its updates.
    tuples: Space<2>,
    /// The address of each element of the first slice of the data, and its offset in a tuple's updates.
    slice: Space<2>,
    folding: Folding,
    keeps_last: bool,
}

impl<'a> Scatter<'a> {
    pub fn onto_copy(self, data: &Tensor) -> Result<Tensor> {
        self.request(data)?;
        let copy = data.to_contiguous()?;
        self.request(&copy)?.run().map(|()| copy)
    }

    pub fn in_place(self, data: &ViewMut<'_>) -> Result<()> {
        data.check(self.op, data.device(), DType::ALL, data.shape())?;
        self.request(data)?;
        let apart =
            |input: &Tensor| input.may_overlap(data).then(|| input.to_contiguous()).transpose();
        let (indices, updates) = (apart(self.indices)?, apart(self.updates)?);
        let (indices, updates) =
            (indices.as_ref().unwrap_or(self.indices), updates.as_ref().unwrap_or(self.updates));
        Scatter { indices, updates, ..self }.request(data)?.run()
    }

    fn request(self, data: &'a Tensor) -> Result<Request<'a>> {
        let Self { op, indices, axis, updates, reduction } = self;
        [indices, updates]
            .iter()
            .try_for_each(|input| data.device().check_same(op, input.device()))?;
        if updates.dtype() != data.dtype() {
            return Err(Error::invalid(
                op,
                format!(
                    "the updates must be {}, as the data is, not {}",
                    data.dtype(),
                    updates.dtype()
                ),
            ));
        }
        axis.map_or(Ok(()), |axis| check_axis(op, data.shape(), axis))?;
        if axis.is_none() && indices.shape().last().is_none_or(|&depth| depth > data.shape().len())
        {
            let rule =
                "the last axis of the indices must hold tuples no longer than the data has axes";
            return Err(Error::shapes(op, rule, data.shape(), indices.shape()));
        }
        let indexed = Indexed {
            op,
            data,
            indices,
            first_axis: axis.unwrap_or(0),
            has_tuples: axis.is_none(),
        };
        let (first, depth, tuple_rank) =
            (indexed.first_axis, indexed.depth(), indexed.tuple_rank());
        let shape = [
            &data.shape()[..first],
            &indices.shape()[..tuple_rank],
            &data.shape()[first + depth..],
        ]
        .concat();
        let rule = "the updates must broadcast to a slice of the data for each index";
        let spread = updates
            .layout
            .broadcast_to(op, &shape)
            .map_err(|_| Error::shapes(op, rule, updates.shape(), &shape))?;
        let stride = |axis: usize| spread.strides[axis] * data.dtype().size() as isize;
        let tuples = (0..tuple_rank).rev().map(|axis| Axis {
            len: indices.shape()[axis],
            strides: [indices.byte_stride(axis), stride(first + axis)],
        });
        let tuples = Space::new([indices.address, updates.address], tuples);
        if tuples.len() > MOST_TUPLES {
            return Err(Error::invalid(
                op,
                format!("{} slices of updates are past the limit of {MOST_TUPLES}", tuples.len()),
            ));
        }
        let own_axes = (0..first).chain(first + depth..data.shape().len()).rev();
        let slice = own_axes.map(|axis| {
            let in_updates = if axis < first { axis } else { axis - depth + tuple_rank };
            Axis { len: data.shape()[axis], strides: [data.byte_stride(axis), stride(in_updates)] }
        });
        let slice = Space::new([data.address, 0], slice).in_memory_order();
        let (kind, dtype) = match (reduction, data.dtype()) {
            (ScatterReduction::Min, dtype) => (Kind::Min, dtype),
            (ScatterReduction::Max, dtype) | (_, dtype @ DType::Bool) => (Kind::Max, dtype),
            (ScatterReduction::Add, dtype) => (Kind::Sum, dtype),
            // The sum of one int is a copy of any bits.
            (ScatterReduction::None, dtype) => {
                (Kind::Sum, crate::elementwise::bits_of_size(dtype.size()))
            }
        };
        let folding = Folding { kind, dtype, result: dtype };
        Ok(Request {
            indexed,
            tuples,
            slice,
            folding,
            keeps_last: reduction == ScatterReduction::None,
        })
    }
}

impl Request<'_> {
    fn run(&self) -> Result<()> {
        match self.indexed.data.device().gpu() {
            _ if self.tuples.len() == 0 => Ok(()),
            Some(gpu) => gpu::run(gpu, self),
            None => cpu::run(self),
        }
    }

    /// One operand of the tuples.
    fn tuples_of(&self, operand: usize) -> Space<1> {
        let axes = self
            .tuples
            .axes
            .iter()
            .map(|axis| Axis { len: axis.len, strides: [axis.strides[operand]] });
        Space::new([self.tuples.origins[operand]], axes)
    }
}
