//! Gathers: their argument checks, and the split of a call into tuples and slices.

mod cpu;
mod gpu;
mod plan;

use crate::common::indices::Indexed;
use crate::cpu::Usage;
use crate::layout::axes::check_axis;
use crate::layout::broadcast_shapes;
use crate::layout::space::{Axis, Space};
use crate::{DType, Error, Result, Tensor, ViewMut};
use arrayvec::ArrayVec;
use twinops_kernels::index::MAX_RANK;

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
    Request::of_tuples(data, indices, batch_dims, out.view_mut()).run()?;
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
        Request::of_tuples(data, indices, batch_dims, out).run()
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

/// `take` or, if it is `along` the axis, `take_along_axis`. The indices are `i32` or `i64`.
pub(crate) fn take(
    op: &'static str,
    data: &Tensor,
    indices: &Tensor,
    axis: usize,
    along: bool,
) -> Result<Tensor> {
    data.device().check_same(op, indices.device())?;
    check_axis(op, data.shape(), axis)?;
    let (own, theirs) = (data.shape(), indices.shape());
    let shape = if along {
        let mut others = data.layout.shape.clone();
        others[axis] = 1;
        let rule = "the data and indices must have one rank, and broadcast on the other axes";
        let shape =
            broadcast_shapes(op, &others, theirs).ok().filter(|_| own.len() == theirs.len());
        shape.ok_or_else(|| Error::shapes(op, rule, own, theirs))?.to_vec()
    } else {
        [&own[..axis], theirs, &own[axis + 1..]].concat()
    };
    let mut out =
        Tensor::unfilled_for(Usage::Overwritten, op, data.device(), data.dtype(), &shape)?;
    let indexed = Indexed { op, data, indices, first_axis: axis, has_tuples: false };
    Request { indexed, along, out: out.view_mut() }.run()?;
    Ok(out)
}

/// A call whose arguments have been checked.
struct Request<'a> {
    indexed: Indexed<'a>,
    /// Whether each element has an index of its own.
    along: bool,
    out: ViewMut<'a>,
}

impl<'a> Request<'a> {
    fn of_tuples(
        data: &'a Tensor,
        indices: &'a Tensor,
        batch_dims: usize,
        out: ViewMut<'a>,
    ) -> Self {
        let indexed = Indexed { op: OP, data, indices, first_axis: batch_dims, has_tuples: true };
        Self { indexed, along: false, out }
    }

    fn run(&self) -> Result<()> {
        match self.out.device().gpu() {
            _ if self.out.is_empty()
                && (self.indexed.indices.is_empty() || self.tuples().len() == 0) =>
            {
                Ok(())
            }
            Some(gpu) => gpu::run(gpu, self),
            None => cpu::run(self),
        }
    }

    /// The axes of the output that the tuples are laid out on.
    fn tuple_rank(&self) -> usize {
        let shares_axes = self.along || self.indexed.has_tuples;
        self.indexed.tuple_rank() + if shares_axes { 0 } else { self.indexed.first_axis }
    }

    /// For each tuple, the addresses of its slice of the output, of its batch of the data, and of
    /// its first index.
    fn tuples(&self) -> Space<3> {
        let Indexed { data, indices, first_axis, .. } = self.indexed;
        let stride =
            |x: &Tensor, axis: usize| if x.shape()[axis] > 1 { x.byte_stride(axis) } else { 0 };
        let axes = (0..self.tuple_rank()).rev().map(|axis| {
            let is_batch = axis < first_axis || (self.along && axis > first_axis);
            let own_axis = (axis + self.indexed.tuple_rank()).checked_sub(self.tuple_rank());
            let batch = if is_batch { stride(data, axis) } else { 0 };
            let strides = [
                self.out.byte_stride(axis),
                batch,
                own_axis.map_or(0, |axis| stride(indices, axis)),
            ];
            Axis { len: self.out.shape()[axis], strides }
        });
        Space::new([self.out.address, data.address, indices.address], axes)
    }

    /// For each element of a slice, its offsets from the slice's start in the output and the data.
    fn slice(&self) -> Space<2> {
        let (data, rank) = (self.indexed.data, self.out.shape().len());
        let axes = (self.tuple_rank()..rank).rev().map(|axis| {
            let strides =
                [self.out.byte_stride(axis), data.byte_stride(axis + data.shape().len() - rank)];
            Axis { len: self.out.shape()[axis], strides }
        });
        Space::new([0; 2], axes)
    }
}
