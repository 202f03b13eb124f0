//! Gathers and scatters with indices of any int dtype.

use crate::ops::gather;
use crate::ops::scatter::{Scatter, ScatterReduction};
use crate::{BinaryOp, DType, Error, Result, Tensor, ViewMut, astype, broadcast};

/// Lends the indices as `i32` or `i64`. A `u64` past `i64` stays out of bounds.
fn with_indices<R>(
    op: &'static str,
    indices: &Tensor,
    work: impl FnOnce(&Tensor) -> Result<R>,
) -> Result<R> {
    match indices.dtype() {
        DType::I32 | DType::I64 => work(indices),
        DType::U64 => work(&astype(broadcast(BinaryOp::Minimum, indices, i64::MAX)?, DType::I64)?),
        DType::U32 => work(&astype(indices, DType::I64)?),
        dtype if dtype.is_int() => work(&astype(indices, DType::I32)?),
        dtype => Err(Error::invalid(op, format!("the indices must be ints, not {dtype}"))),
    }
}

/// Picks slices of `data` on one axis, as `numpy.take` does. The indices' axes take that one's place. A
/// negative index counts from the end.
///
/// ```
/// use twinops::{View, take};
///
/// let table = View::from_slice(&[10, 11, 12, 20, 21, 22], &[2, 3])?;
/// let columns = View::from_slice(&[2u8, 0], &[2])?;
/// assert_eq!(take(&table, &columns, 1)?.to_vec::<i32>()?, [12, 10, 22, 20]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::IndexOutOfBounds`], and [`Error::InvalidArgument`] for a missing axis or indices that are no ints.
pub fn take(data: impl AsRef<Tensor>, indices: impl AsRef<Tensor>, axis: usize) -> Result<Tensor> {
    with_indices("take", indices.as_ref(), |indices| {
        gather::take("take", data.as_ref(), indices, axis, false)
    })
}

/// Picks an element of `data` on one axis for each index, as `numpy.take_along_axis` does. The two have one
/// rank, and broadcast on the other axes.
///
/// ```
/// use twinops::{Axes, View, argmax, take_along_axis};
///
/// let scores = View::from_slice(&[1, 9, 7, 3], &[2, 2])?;
/// let best = argmax(&scores, Axes::from(1).keepdims(true))?;
/// assert_eq!(take_along_axis(&scores, &best, 1)?.to_vec::<i32>()?, [9, 7]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`take`], and [`Error::ShapeMismatch`].
pub fn take_along_axis(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    axis: usize,
) -> Result<Tensor> {
    const OP: &str = "take_along_axis";
    with_indices(OP, indices.as_ref(), |indices| {
        gather::take(OP, data.as_ref(), indices, axis, true)
    })
}

fn scatter<R>(
    axis: Option<usize>,
    [indices, updates]: [&Tensor; 2],
    reduction: ScatterReduction,
    run: impl FnOnce(Scatter<'_>) -> Result<R>,
) -> Result<R> {
    let op = if axis.is_some() { "index_add" } else { "scatter_nd" };
    with_indices(op, indices, |indices| run(Scatter { op, indices, axis, updates, reduction }))
}

/// A copy of `data` in which the slices that tuples of indices name have taken `updates`, as in ONNX's
/// ScatterND. It is the inverse of [`gather_nd`](crate::gather_nd), whose result's shape the updates have or
/// broadcast to. They have the data's dtype. The result does not depend on timing, even with repeated indices.
///
/// ```
/// use twinops::{ScatterReduction, View, scatter_nd};
///
/// let data = View::from_slice(&[1.0f32, 1.0], &[2])?;
/// let indices = View::from_slice(&[0, 0, 0], &[3, 1])?;
/// let updates = View::from_slice(&[1e30f32, 2.0, -1e30], &[3])?;
/// assert_eq!(scatter_nd(&data, &indices, &updates, ScatterReduction::Add)?.to_vec::<f32>()?, [3.0, 1.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::IndexOutOfBounds`], [`Error::ShapeMismatch`], and [`Error::InvalidArgument`] for a dtype that does
/// not fit or more than 2^30 tuples.
pub fn scatter_nd(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    updates: impl AsRef<Tensor>,
    reduction: ScatterReduction,
) -> Result<Tensor> {
    scatter(None, [indices.as_ref(), updates.as_ref()], reduction, |call| {
        call.onto_copy(data.as_ref())
    })
}

/// As [`scatter_nd`], but changes `data` itself. A bad index leaves it as it was.
pub fn scatter_nd_in_place<'a>(
    data: impl Into<ViewMut<'a>>,
    indices: impl AsRef<Tensor>,
    updates: impl AsRef<Tensor>,
    reduction: ScatterReduction,
) -> Result<()> {
    scatter(None, [indices.as_ref(), updates.as_ref()], reduction, |call| {
        call.in_place(&data.into())
    })
}

/// A copy of `data` with `updates` added to the slices on one axis that `indices` name. It is the inverse of
/// [`take`], and adds as [`ScatterReduction::Add`] does.
///
/// ```
/// use twinops::{View, index_add};
///
/// let sums = View::from_slice(&[0, 0, 0, 0], &[2, 2])?;
/// let (groups, rows) = (View::from_slice(&[1, 1], &[2])?, View::from_slice(&[1, 2, 3, 4], &[2, 2])?);
/// assert_eq!(index_add(&sums, 0, &groups, &rows)?.to_vec::<i32>()?, [0, 0, 4, 6]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`scatter_nd`].
pub fn index_add(
    data: impl AsRef<Tensor>,
    axis: usize,
    indices: impl AsRef<Tensor>,
    updates: impl AsRef<Tensor>,
) -> Result<Tensor> {
    scatter(Some(axis), [indices.as_ref(), updates.as_ref()], ScatterReduction::Add, |call| {
        call.onto_copy(data.as_ref())
    })
}

/// As [`index_add`], but changes `data` itself. A bad index leaves it as it was.
pub fn index_add_in_place<'a>(
    data: impl Into<ViewMut<'a>>,
    axis: usize,
    indices: impl AsRef<Tensor>,
    updates: impl AsRef<Tensor>,
) -> Result<()> {
    scatter(Some(axis), [indices.as_ref(), updates.as_ref()], ScatterReduction::Add, |call| {
        call.in_place(&data.into())
    })
}
