//! Hamming distance in its three forms: the argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::common::codes::{Code, check_operands, check_rows, count_rows};
use crate::common::counts;
use crate::layout::space::{Axis, Space};
use crate::layout::{Shape, broadcast_shapes};
use crate::{DType, Error, Result, Tensor, View, ViewMut};

/// The number of bits that differ between two int tensors of one dtype and shape, as a 0-d `i64`.
/// Each element counts over its own width, so `-1i8` and `0` are 8 apart.
///
/// ```
/// use twinops::{View, hamming};
///
/// let x = View::from_slice(&[0b1010u8, 255], &[2])?;
/// let y = View::from_slice(&[0b0110u8, 254], &[2])?;
/// assert_eq!(hamming(&x, &y)?.to_scalar::<i64>()?, 3);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::ShapeMismatch`], and [`Error::InvalidArgument`] for other dtypes.
#[doc(alias = "bits_hamming_distance")]
pub fn hamming(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    let (x, y) = (x.as_ref(), y.as_ref());
    let mut out = Tensor::unfilled("hamming", x.device(), DType::I64, &[])?;
    hamming_into(x, y, &mut out)?;
    Ok(out)
}

/// As [`hamming`], but overwrites the 0-d `out`. That is `i64`, or `i32` if the tensors have too
/// few bits to overflow it.
///
/// ```
/// use twinops::{View, ViewMut, hamming_into};
///
/// let (x, y) = (View::from_slice(&[-1i8], &[1])?, View::from_slice(&[0i8], &[1])?);
/// let mut distance = [0i32];
/// hamming_into(&x, &y, ViewMut::from_slice(&mut distance, &[])?)?;
/// assert_eq!(distance, [8]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn hamming_into<'a>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'a>>,
) -> Result<()> {
    const OP: &str = "hamming";
    let (x, y) = (x.as_ref(), y.as_ref());
    check_operands(OP, x, y)?;
    if x.shape() != y.shape() {
        return Err(Error::shapes(OP, "x and y must have one shape", x.shape(), y.shape()));
    }
    let (out, size) = (out.into(), x.dtype().size());
    out.check(OP, x.device(), counts::DTYPES, &[])?;
    counts::check_capacity(OP, &out, x.len(), 8 * size as u64)?;
    let elements = Space::of(x.shape(), [Some(x), Some(y)]).in_memory_order();
    out.write_apart_from(OP, [x, y], |out| match x.device().gpu() {
        Some(gpu) => gpu::total(gpu, &elements, size, out),
        None => cpu::total(&elements, size, out),
    })
}

/// The `i32` distance between corresponding rows. A row is the last axis, which must be equally
/// long in both; the other axes broadcast, so one query can meet many codes.
///
/// ```
/// use twinops::{View, hamming_rows};
///
/// let codes = View::from_slice(&[0u8, 0, 1, 3, 255, 255], &[3, 2])?;
/// let query = View::from_slice(&[1u8, 0], &[2])?;
/// assert_eq!(hamming_rows(&codes, &query)?.to_vec::<i32>()?, [1, 2, 15]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`hamming`], and [`Error::InvalidArgument`] for 0-d input or rows of 2^31 bits or more.
pub fn hamming_rows(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    let (x, y) = (x.as_ref(), y.as_ref());
    let mut out = Tensor::unfilled(ROWS, x.device(), DType::I32, &rows_shape(x, y)?)?;
    hamming_rows_into(x, y, &mut out)?;
    Ok(out)
}

/// As [`hamming_rows`], but overwrites `out`.
///
/// ```
/// use twinops::{View, ViewMut, hamming_rows_into};
///
/// let (codes, mut steps) = (View::from_slice(&[0u8, 1, 7], &[3, 1])?, [0i32; 2]);
/// let (earlier, later) = (codes.slice(0, ..2, 1)?, codes.slice(0, 1.., 1)?);
/// hamming_rows_into(&earlier, &later, ViewMut::from_slice(&mut steps, &[2])?)?;
/// assert_eq!(steps, [1, 2]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn hamming_rows_into<'a>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'a>>,
) -> Result<()> {
    let (x, y) = (x.as_ref(), y.as_ref());
    let out = out.into();
    out.check(ROWS, x.device(), &[DType::I32], &rows_shape(x, y)?)?;
    out.write_apart_from(ROWS, [x, y], |out| write_rows(x, y, out))
}

fn write_rows(x: &Tensor, y: &Tensor, out: ViewMut<'_>) -> Result<()> {
    let (shape, size) = (out.shape(), x.dtype().size() as isize);
    let axes = shape.iter().rev().enumerate().map(|(from_end, &len)| {
        let [x, y] = [x, y].map(|codes| codes.layout.broadcast_stride(from_end + 1) * size);
        Axis { len, strides: [out.byte_stride(shape.len() - 1 - from_end), x, y] }
    });
    let rows = Space::new([out.address, x.address, y.address], axes).in_memory_order();
    match x.device().gpu() {
        Some(gpu) => gpu::rows(gpu, &rows, Code::of(x, y), out),
        None => cpu::rows(&rows, Code::of(x, y), out),
    }
}

/// The `i32` distance between every row of `x`, `[m, length]`, and every row of `y`,
/// `[n, length]`, as an `[m, n]` matrix. Two tensors of one axis are lists of one-element codes, such
/// as 64-bit hashes.
///
/// ```
/// use twinops::{View, hamming_pairs};
///
/// let x = View::from_slice(&[0u8, 7], &[2, 1])?;
/// let y = View::from_slice(&[0u8, 1, 255], &[3, 1])?;
/// assert_eq!(hamming_pairs(&x, &y)?.to_vec::<i32>()?, [0, 1, 8, 3, 2, 5]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// As for [`hamming_rows`], and [`Error::InvalidArgument`] unless both have two axes or one.
pub fn hamming_pairs(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    let (x, y) = (x.as_ref(), y.as_ref());
    let [x, y] = &as_matrices(x, y)?;
    let mut out = Tensor::unfilled(PAIRS, x.device(), DType::I32, &count_rows(PAIRS, x, y)?)?;
    hamming_pairs_into(x, y, &mut out)?;
    Ok(out)
}

/// As [`hamming_pairs`], but overwrites `out`.
///
/// ```
/// use twinops::{DType, Tensor, View, hamming_pairs_into};
///
/// let codes = View::from_slice(&[0u8, 7], &[2, 1])?;
/// let mut distances = Tensor::zeros(codes.device(), DType::I32, &[2, 2])?;
/// hamming_pairs_into(&codes, &codes, &mut distances)?;
/// assert_eq!(distances.to_vec::<i32>()?, [0, 3, 3, 0]);
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn hamming_pairs_into<'a>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'a>>,
) -> Result<()> {
    let matrices = as_matrices(x.as_ref(), y.as_ref())?;
    let ([x, y], out) = (matrices.each_ref().map(|matrix| &**matrix), out.into());
    out.check(PAIRS, x.device(), &[DType::I32], &count_rows(PAIRS, x, y)?)?;
    out.write_apart_from(PAIRS, [x, y], |out| match x.device().gpu() {
        Some(gpu) => gpu::pairs(gpu, x, y, out),
        None => cpu::pairs(x, y, out),
    })
}

/// Gives two lists of one-element codes their second axis.
fn as_matrices<'a>(x: &'a Tensor, y: &'a Tensor) -> Result<[View<'a>; 2]> {
    match (x.shape(), y.shape()) {
        (&[m], &[n]) => Ok([x.reshape(&[m, 1])?, y.reshape(&[n, 1])?]),
        _ => Ok([x.view(), y.view()]),
    }
}

const ROWS: &str = "hamming_rows";
const PAIRS: &str = "hamming_pairs";

fn rows_shape(x: &Tensor, y: &Tensor) -> Result<Shape> {
    let [x_rows, y_rows] = check_rows(ROWS, x, y)?;
    broadcast_shapes(ROWS, x_rows, y_rows)
}
