//! Sums and extremes over axes: the options and argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::layout::axes::Axes;
use crate::layout::space::Space;
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::fold::{Folding, Kind};

/// The sums of `x` over some axes.
///
/// A sum of floats is exact until it is rounded once, to their dtype, so it is the same on every device.
/// Signed ints and `bool`s give `i64`, and unsigned ints `u64`. Those wrap.
///
/// ```
/// use twinops::{View, sum};
///
/// let x = View::from_slice(&[1e30f32, 1.0, -1e30, 2.0], &[2, 2])?;
/// assert_eq!(sum(&x, ..)?.to_scalar::<f32>()?, 3.0);
/// assert_eq!(sum(&x, 0)?.to_vec::<f32>()?, [0.0, 3.0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for an axis that is missing or repeated.
pub fn sum(x: impl AsRef<Tensor>, axes: impl Into<Axes>) -> Result<Tensor> {
    sum_as(x.as_ref(), &axes.into(), x.as_ref().dtype())
}

/// As [`sum`], with a sum of floats rounded to `float`.
pub fn sum_as(x: &Tensor, axes: &Axes, float: DType) -> Result<Tensor> {
    let result = match x.dtype() {
        dtype if dtype.is_float() && float.is_float() => float,
        dtype if dtype.is_float() => dtype,
        dtype if dtype.is_int() && !dtype.is_signed_int() => DType::U64,
        _ => DType::I64,
    };
    reduce("sum", Kind::Sum, x, axes, result)
}

/// The least elements of `x` over some axes. It is NaN if any is, and -0 is less than +0.
///
/// ```
/// let x = twinops::View::from_slice(&[3, 1, 4, 2], &[2, 2])?;
/// assert_eq!(twinops::min(&x, 1)?.to_vec::<i32>()?, [1, 2]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for an axis that is missing, repeated or empty.
pub fn min(x: impl AsRef<Tensor>, axes: impl Into<Axes>) -> Result<Tensor> {
    reduce("min", Kind::Min, x.as_ref(), &axes.into(), x.as_ref().dtype())
}

/// As [`min`], of the greatest.
pub fn max(x: impl AsRef<Tensor>, axes: impl Into<Axes>) -> Result<Tensor> {
    reduce("max", Kind::Max, x.as_ref(), &axes.into(), x.as_ref().dtype())
}

/// The `i64` position of the first least element over some axes, counted in row-major order over them.
/// As in NumPy, the first NaN wins, and the two zeros are equal.
///
/// ```
/// let x = twinops::View::from_slice(&[3, 1, 2, 2], &[2, 2])?;
/// assert_eq!(twinops::argmin(&x, 1)?.to_vec::<i64>()?, [1, 0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`min`].
pub fn argmin(x: impl AsRef<Tensor>, axes: impl Into<Axes>) -> Result<Tensor> {
    reduce("argmin", Kind::ArgMin, x.as_ref(), &axes.into(), DType::I64)
}

/// As [`argmin`], of the greatest.
pub fn argmax(x: impl AsRef<Tensor>, axes: impl Into<Axes>) -> Result<Tensor> {
    reduce("argmax", Kind::ArgMax, x.as_ref(), &axes.into(), DType::I64)
}

/// A call whose arguments have been checked. Neither space is empty.
struct Request<'a> {
    folding: Folding,
    /// For each result, the address of its first element, and its own number.
    kept: Space<2>,
    /// The offsets of a result's elements.
    reduced: Space<1>,
    /// Contiguous, and borrowed exclusively.
    out: &'a Tensor,
}

fn reduce(op: &'static str, kind: Kind, x: &Tensor, axes: &Axes, result: DType) -> Result<Tensor> {
    let split = axes.split(op, x.shape())?;
    let shape = split.result_shape(axes.keepdims);
    if split.slice_len() == 0 && kind != Kind::Sum {
        return Err(Error::invalid(
            op,
            format!("the shape {:?} has no elements on those axes", x.shape()),
        ));
    }
    if x.is_empty() {
        return Tensor::zeroed(op, x.device(), result, &shape);
    }
    let (out, folding) = (
        Tensor::unfilled(op, x.device(), result, &shape)?,
        Folding { kind, dtype: x.dtype(), result },
    );
    let kept = Space::new(
        [x.address, 0],
        split.strided(true, |axis, results| [x.byte_stride(axis), results]),
    );
    let reduced = Space::new([0], split.strided(false, |axis, _| [x.byte_stride(axis)]));
    let reduced = if folding.gives_position() { reduced } else { reduced.in_memory_order() };
    let request = Request { folding, kept: kept.in_memory_order(), reduced, out: &out };
    match x.device().gpu() {
        Some(gpu) => gpu::run(gpu, &request)?,
        None => cpu::run(&request),
    }
    Ok(out)
}
