//! GatherND: its argument checks, and the split of a call into tuples and slices.

mod cpu;
mod gpu;
mod plan;

use crate::common::fault::{Check, Offender};
use crate::cpu::Usage;
use crate::layout::space::{Axis, Space};
use crate::{DType, Error, Result, Tensor, ViewMut};
use arrayvec::ArrayVec;
use std::array::from_fn;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::index::MAX_RANK;
use twinops_kernels::ops::gather::Lookup;
use twinops_kernels::ops::gather::fault::{InBounds, gather_find_out_of_bounds};

const OP: &str = "gather_nd";

/// Picks slices of `data` by tuples of indices, as ONNX's GatherND does.
///
/// The last axis of `indices` (`i32` or `i64`) holds the tuples. One of length `k` indexes the `k`
/// axes of `data` that follow the first `batch_dims`, which the two tensors share. A negative index
/// counts from the end. The result's shape is that of `indices` without its last axis, then the
/// remaining axes of `data`.
///
/// ```
/// use twinops::{View, gather_nd};
///
/// let table = View::from_slice(&[10, 11, 20, 21, 30, 31], &[3, 2])?;
/// let rows = View::from_slice(&[-1i64, 0], &[2, 1])?;
/// assert_eq!(gather_nd(&table, &rows, 0)?.to_vec::<i32>()?, [30, 31, 10, 11]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::IndexOutOfBounds`], [`Error::ShapeMismatch`] if the batch axes differ, and
/// [`Error::InvalidArgument`] if the ranks or the indices' dtype do not fit.
pub fn gather_nd(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    batch_dims: usize,
) -> Result<Tensor> {
    let (data, indices) = (data.as_ref(), indices.as_ref());
    let shape = result_shape(data, indices, batch_dims)?;
    let mut out =
        Tensor::unfilled_for(Usage::Overwritten, OP, data.device(), data.dtype(), &shape)?;
    Request { data, indices, batch_dims, out: out.view_mut() }.run()?;
    Ok(out)
}

/// As [`gather_nd`], but overwrites `out`.
///
/// ```
/// use twinops::{View, ViewMut, gather_nd_into};
///
/// let scores = View::from_slice(&[0.1f32, 0.9, 0.7, 0.3], &[2, 2])?;
/// let (column_of_each_row, mut picked) = (View::from_slice(&[1, 0], &[2, 1])?, [0f32; 2]);
/// gather_nd_into(&scores, &column_of_each_row, 1, ViewMut::from_slice(&mut picked, &[2])?)?;
/// assert_eq!(picked, [0.9, 0.7]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn gather_nd_into<'a>(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    batch_dims: usize,
    out: impl Into<ViewMut<'a>>,
) -> Result<()> {
    let (data, indices) = (data.as_ref(), indices.as_ref());
    let out = out.into();
    out.check(OP, data.device(), &[data.dtype()], &result_shape(data, indices, batch_dims)?)?;
    out.write_apart_from(OP, [data, indices], |out| {
        Request { data, indices, batch_dims, out }.run()
    })
}

fn result_shape(
    data: &Tensor,
    indices: &Tensor,
    batch_dims: usize,
) -> Result<ArrayVec<usize, { 2 * MAX_RANK }>> {
    data.device().check_same(OP, indices.device())?;
    if !matches!(indices.dtype(), DType::I32 | DType::I64) {
        let reason = format!("the indices must be i32 or i64, not {}", indices.dtype());
        return Err(Error::invalid(OP, reason));
    }
    let (data, indices) = (data.shape(), indices.shape());
    let refuse = |rule: &str| {
        let found = format!("data {data:?}, indices {indices:?} and batch_dims {batch_dims}");
        Err(Error::invalid(OP, format!("{rule}, but there are {found}")))
    };
    let (depth, tuples) = match indices.split_last() {
        Some((&depth, tuples)) if batch_dims < data.len().min(indices.len()) => (depth, tuples),
        _ => return refuse("batch_dims must be less than both ranks"),
    };
    if depth > data.len() - batch_dims {
        return refuse("a tuple must not be longer than the data has axes after the batch");
    }
    if data[..batch_dims] != indices[..batch_dims] {
        let rule = "the data and indices must have equal batch axes";
        return Err(Error::shapes(OP, rule, data, indices));
    }
    Ok(tuples.iter().chain(&data[batch_dims + depth..]).copied().collect())
}

/// A call whose arguments have been checked.
struct Request<'a> {
    data: &'a Tensor,
    indices: &'a Tensor,
    batch_dims: usize,
    out: ViewMut<'a>,
}

impl Request<'_> {
    fn run(&self) -> Result<()> {
        match self.data.device().gpu() {
            _ if self.out.is_empty() && self.indices.is_empty() => Ok(()),
            Some(gpu) => gpu::run(gpu, self),
            None => cpu::run(self),
        }
    }

    /// The number of axes that the tuples are laid out on.
    fn tuple_rank(&self) -> usize {
        self.indices.shape().len() - 1
    }

    fn depth(&self) -> usize {
        self.indices.shape()[self.tuple_rank()]
    }

    /// For each tuple, the addresses of its slice of the output, of its batch of the data, and of
    /// its first index.
    fn tuples(&self) -> Space<3> {
        let axes = (0..self.tuple_rank()).rev().map(|axis| {
            let batch = if axis < self.batch_dims { self.data.byte_stride(axis) } else { 0 };
            let strides = [self.out.byte_stride(axis), batch, self.indices.byte_stride(axis)];
            Axis { len: self.indices.shape()[axis], strides }
        });
        Space::new([self.out.address, self.data.address, self.indices.address], axes)
    }

    /// For each element of a slice, its offsets from the slice's start in the output and the data.
    fn slice(&self) -> Space<2> {
        let first = self.batch_dims + self.depth();
        let axes = (first..self.data.shape().len()).rev().map(|axis| {
            let out = self.out.byte_stride(self.tuple_rank() + axis - first);
            Axis { len: self.data.shape()[axis], strides: [out, self.data.byte_stride(axis)] }
        });
        Space::new([0; 2], axes)
    }

    fn lookup(&self) -> Lookup {
        let axis = |component| (component < self.depth()).then_some(self.batch_dims + component);
        Lookup {
            depth: self.depth() as u32,
            wide: self.indices.dtype() == DType::I64,
            index_stride: self.indices.byte_stride(self.tuple_rank()) as i64,
            lens: from_fn(|c| axis(c).map_or(0, |axis| self.data.shape()[axis] as u64)),
            strides: from_fn(|c| axis(c).map_or(0, |axis| self.data.byte_stride(axis) as i64)),
        }
    }

    fn in_bounds(&self) -> Check<InBounds> {
        let (Lookup { depth, lens, .. }, first_axis) = (self.lookup(), self.batch_dims);
        let rule = (InBounds { depth: depth.into(), lens }, &gather_find_out_of_bounds);
        Check::new(
            OP,
            rule,
            [self.indices; 2],
            move |Offender { position, dtype, bits, .. }| {
                let component = position.last().copied().unwrap_or(0);
                let (axis, len) = (first_axis + component, lens[component] as usize);
                let index = extend_int(dtype, bits) as i64;
                Error::IndexOutOfBounds { op: OP, position, index, axis, len }
            },
        )
    }
}
