//! The generic functions. Each is called from one with its released signature, which compiles only
//! while every argument that was accepted still is.
#![allow(dead_code)]

use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};
use std::ffi::c_void;
use std::ops::RangeBounds;
use twinops::{
    BinaryOp, ConfusionAccumulator, ConfusionOptions, DType, Device, Element, Histogram,
    HistogramAccumulator, HistogramOptions, Metrics, MinMax, Neighbors, Operand, Outliers, Result,
    Tensor, View, ViewMut,
};

fn broadcast<'x, 'y>(
    op: BinaryOp,
    x: impl Into<Operand<'x>>,
    y: impl Into<Operand<'y>>,
) -> Result<Tensor> {
    twinops::broadcast(op, x, y)
}

fn broadcast_into<'x, 'y, 'out>(
    op: BinaryOp,
    x: impl Into<Operand<'x>>,
    y: impl Into<Operand<'y>>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::broadcast_into(op, x, y, out)
}

fn broadcast_in_place<'x, 'y>(
    op: BinaryOp,
    x: impl Into<ViewMut<'x>>,
    y: impl Into<Operand<'y>>,
) -> Result<()> {
    twinops::broadcast_in_place(op, x, y)
}

fn confusion_matrix<'a>(
    labels: impl AsRef<Tensor>,
    predictions: impl AsRef<Tensor>,
    options: impl Into<ConfusionOptions<'a>>,
) -> Result<Tensor> {
    twinops::confusion_matrix(labels, predictions, options)
}

fn confusion_matrix_into<'a, 'out>(
    labels: impl AsRef<Tensor>,
    predictions: impl AsRef<Tensor>,
    options: impl Into<ConfusionOptions<'a>>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::confusion_matrix_into(labels, predictions, options, out)
}

fn gather_nd(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    batch_dims: usize,
) -> Result<Tensor> {
    twinops::gather_nd(data, indices, batch_dims)
}

fn gather_nd_into<'out>(
    data: impl AsRef<Tensor>,
    indices: impl AsRef<Tensor>,
    batch_dims: usize,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::gather_nd_into(data, indices, batch_dims, out)
}

fn hamming(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    twinops::hamming(x, y)
}

fn hamming_into<'out>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::hamming_into(x, y, out)
}

fn hamming_rows(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    twinops::hamming_rows(x, y)
}

fn hamming_rows_into<'out>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::hamming_rows_into(x, y, out)
}

fn hamming_pairs(x: impl AsRef<Tensor>, y: impl AsRef<Tensor>) -> Result<Tensor> {
    twinops::hamming_pairs(x, y)
}

fn hamming_pairs_into<'out>(
    x: impl AsRef<Tensor>,
    y: impl AsRef<Tensor>,
    out: impl Into<ViewMut<'out>>,
) -> Result<()> {
    twinops::hamming_pairs_into(x, y, out)
}

fn hamming_search(
    codes: impl AsRef<Tensor>,
    queries: impl AsRef<Tensor>,
    k: usize,
) -> Result<Neighbors> {
    twinops::hamming_search(codes, queries, k)
}

fn pack_bits(x: impl AsRef<Tensor>) -> Result<Tensor> {
    twinops::pack_bits(x)
}

fn histogram(x: impl AsRef<Tensor>, options: impl Into<HistogramOptions>) -> Result<Histogram> {
    twinops::histogram(x, options)
}

fn histogram_into<'out>(
    x: impl AsRef<Tensor>,
    options: impl Into<HistogramOptions>,
    out: impl Into<ViewMut<'out>>,
) -> Result<Tensor> {
    twinops::histogram_into(x, options, out)
}

fn min_max(x: impl AsRef<Tensor>) -> Result<MinMax> {
    twinops::min_max(x)
}

fn defer_checks<T>(pipeline: impl FnOnce() -> Result<T>) -> Result<T> {
    twinops::defer_checks::<T>(pipeline)
}

fn tensor_from_vec<T: Element>(data: Vec<T>, shape: &[usize]) -> Result<Tensor> {
    Tensor::from_vec::<T>(data, shape)
}

unsafe fn tensor_from_raw_parts(
    device: &Device,
    first: *mut c_void,
    dtype: DType,
    shape: &[usize],
    strides: &[isize],
    owner: impl Send + Sync + 'static,
) -> Result<Tensor> {
    // SAFETY: the caller's contract.
    unsafe { Tensor::from_raw_parts(device, first, dtype, shape, strides, owner) }
}

fn tensor_slice(
    tensor: &Tensor,
    axis: usize,
    range: impl RangeBounds<usize>,
    step: isize,
) -> Result<View<'_>> {
    Tensor::slice(tensor, axis, range, step)
}

fn tensor_to_vec<T: Element>(tensor: &Tensor) -> Result<Vec<T>> {
    Tensor::to_vec::<T>(tensor)
}

fn tensor_to_scalar<T: Element>(tensor: &Tensor) -> Result<T> {
    Tensor::to_scalar::<T>(tensor)
}

fn tensor_as_slice<T: Element>(tensor: &Tensor) -> Option<&[T]> {
    Tensor::as_slice::<T>(tensor)
}

fn tensor_to_ndarray<T: Element, D: Dimension>(tensor: &Tensor) -> Result<Array<T, D>> {
    Tensor::to_ndarray::<T, D>(tensor)
}

fn view_from_slice<'a, T: Element>(data: &'a [T], shape: &[usize]) -> Result<View<'a>> {
    View::from_slice::<T>(data, shape)
}

fn view_from_ndarray<'a, T: Element, D: Dimension>(
    array: impl Into<ArrayView<'a, T, D>>,
) -> Result<View<'a>> {
    View::from_ndarray::<T, D>(array)
}

fn view_slice<'a>(
    view: &View<'a>,
    axis: usize,
    range: impl RangeBounds<usize>,
    step: isize,
) -> Result<View<'a>> {
    View::slice(view, axis, range, step)
}

fn view_mut_from_slice<'a, T: Element>(data: &'a mut [T], shape: &[usize]) -> Result<ViewMut<'a>> {
    ViewMut::from_slice::<T>(data, shape)
}

fn view_mut_from_ndarray<'a, T: Element, D: Dimension>(
    array: impl Into<ArrayViewMut<'a, T, D>>,
) -> Result<ViewMut<'a>> {
    ViewMut::from_ndarray::<T, D>(array)
}

fn view_mut_slice<'a>(
    view: ViewMut<'a>,
    axis: usize,
    range: impl RangeBounds<usize>,
    step: isize,
) -> Result<ViewMut<'a>> {
    ViewMut::slice(view, axis, range, step)
}

fn view_mut_copy_from(view: &mut ViewMut<'_>, source: impl AsRef<Tensor>) -> Result<()> {
    ViewMut::copy_from(view, source)
}

fn binary_op_all() -> impl ExactSizeIterator<Item = BinaryOp> + Clone + Send + Sync + Unpin {
    BinaryOp::all()
}

fn histogram_accumulator_new(
    device: &Device,
    dtype: DType,
    options: impl Into<HistogramOptions>,
) -> Result<HistogramAccumulator> {
    HistogramAccumulator::new(device, dtype, options)
}

fn histogram_accumulator_from_counts(
    device: &Device,
    dtype: DType,
    options: impl Into<HistogramOptions>,
    counts: impl AsRef<Tensor>,
    outliers: Outliers,
) -> Result<HistogramAccumulator> {
    HistogramAccumulator::from_counts(device, dtype, options, counts, outliers)
}

fn histogram_accumulator_update(
    totals: &mut HistogramAccumulator,
    x: impl AsRef<Tensor>,
) -> Result<()> {
    HistogramAccumulator::update(totals, x)
}

fn confusion_options_ignore_label(
    options: ConfusionOptions<'_>,
    label: impl Into<i128>,
) -> ConfusionOptions<'_> {
    ConfusionOptions::ignore_label(options, label)
}

fn confusion_accumulator_new<'a>(
    device: &Device,
    options: impl Into<ConfusionOptions<'a>>,
) -> Result<ConfusionAccumulator> {
    ConfusionAccumulator::new(device, options)
}

fn confusion_accumulator_from_counts<'a>(
    device: &Device,
    options: impl Into<ConfusionOptions<'a>>,
    counts: impl AsRef<Tensor>,
) -> Result<ConfusionAccumulator> {
    ConfusionAccumulator::from_counts(device, options, counts)
}

fn confusion_accumulator_update(
    totals: &mut ConfusionAccumulator,
    labels: impl AsRef<Tensor>,
    predictions: impl AsRef<Tensor>,
) -> Result<()> {
    ConfusionAccumulator::update(totals, labels, predictions)
}

fn confusion_accumulator_update_scores(
    totals: &mut ConfusionAccumulator,
    labels: impl AsRef<Tensor>,
    scores: impl AsRef<Tensor>,
    class_axis: usize,
) -> Result<()> {
    ConfusionAccumulator::update_scores(totals, labels, scores, class_axis)
}

fn metrics_of(matrix: impl AsRef<Tensor>) -> Result<Metrics> {
    Metrics::of(matrix)
}
