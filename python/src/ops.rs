//! The ops. Each runs on the device of its first tensor.

use crate::exception;
use crate::tensor::Tensor;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use twinops::{BinaryOp, ConfusionOptions, HistogramOptions, Limit, ViewMut};

#[pyfunction]
pub fn histogram(
    py: Python<'_>,
    x: &Tensor,
    bins: usize,
    range: Option<(Operand, Operand)>,
    f16_as_f32: bool,
    finite: bool,
) -> PyResult<(Tensor, Tensor)> {
    let options = HistogramOptions::new(bins).f16_as_f32(f16_as_f32);
    let options = with_range(if finite { options.finite() } else { options }, range)?;
    let result = x.device.run(py, || twinops::histogram(x.view(), options))?;
    Ok((Tensor::own(&x.device, result.counts)?, Tensor::own(&x.device, result.edges)?))
}

pub fn with_range(
    options: HistogramOptions,
    range: Option<(Operand, Operand)>,
) -> PyResult<HistogramOptions> {
    let limit = |end| match end {
        Operand::Tensor(tensor) => Limit::try_from(tensor.get().view()).map_err(exception),
        Operand::Bool(number) => Ok(Limit::plain_int(number.into())),
        Operand::Int(number) => Ok(Limit::plain_int(number)),
        Operand::Float(number) => Ok(Limit::plain_float(number)),
    };
    range.map_or(Ok(options), |(low, high)| Ok(options.typed_range(limit(low)?, limit(high)?)))
}

#[pyfunction]
pub fn min_max(py: Python<'_>, x: &Tensor, finite: bool) -> PyResult<Tensor> {
    let extremes = if finite { twinops::min_max_finite } else { twinops::min_max };
    Tensor::made(py, &x.device, || extremes(x.view())?.to_tensor().to_device(&x.device.inner))
}

#[pyfunction]
pub fn confusion_matrix(
    py: Python<'_>,
    labels: &Tensor,
    predictions: &Tensor,
    classes: Option<usize>,
    weights: Option<&Tensor>,
    ignore_label: Option<i128>,
    skip_out_of_range: bool,
) -> PyResult<Tensor> {
    let options = confusion_options(classes, ignore_label, skip_out_of_range);
    let options = weights.map_or(options, |weights| options.weights(weights.view()));
    Tensor::made(py, &labels.device, || {
        twinops::confusion_matrix(labels.view(), predictions.view(), options)
    })
}

pub fn confusion_options<'a>(
    classes: Option<usize>,
    ignore_label: Option<i128>,
    skip_out_of_range: bool,
) -> ConfusionOptions<'a> {
    let options = ConfusionOptions::new().skip_out_of_range(skip_out_of_range);
    let options = classes.map_or(options, |classes| options.classes(classes));
    ignore_label.map_or(options, |label| options.ignore_label(label))
}

#[pyfunction]
pub fn gather_nd(
    py: Python<'_>,
    data: &Tensor,
    indices: &Tensor,
    batch_dims: usize,
) -> PyResult<Tensor> {
    Tensor::made(py, &data.device, || twinops::gather_nd(data.view(), indices.view(), batch_dims))
}

#[pyfunction]
pub fn hamming(py: Python<'_>, x: &Tensor, y: &Tensor) -> PyResult<Tensor> {
    Tensor::made(py, &x.device, || twinops::hamming(x.view(), y.view()))
}

#[pyfunction]
pub fn hamming_rows(py: Python<'_>, x: &Tensor, y: &Tensor) -> PyResult<Tensor> {
    Tensor::made(py, &x.device, || twinops::hamming_rows(x.view(), y.view()))
}

#[pyfunction]
pub fn hamming_pairs(py: Python<'_>, x: &Tensor, y: &Tensor) -> PyResult<Tensor> {
    Tensor::made(py, &x.device, || twinops::hamming_pairs(x.view(), y.view()))
}

#[pyfunction]
pub fn hamming_search(
    py: Python<'_>,
    codes: &Tensor,
    queries: &Tensor,
    k: usize,
) -> PyResult<(Tensor, Tensor)> {
    let device = &codes.device;
    let found = device.run(py, || twinops::hamming_search(codes.view(), queries.view(), k))?;
    Ok((Tensor::own(device, found.distances)?, Tensor::own(device, found.ids)?))
}

#[pyfunction]
pub fn pack_bits(py: Python<'_>, x: &Tensor) -> PyResult<Tensor> {
    Tensor::made(py, &x.device, || twinops::pack_bits(x.view()))
}

#[derive(FromPyObject)]
pub enum Operand {
    Tensor(Py<Tensor>),
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl Operand {
    fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor.get()),
            _ => None,
        }
    }
}

impl<'a> From<&'a Operand> for twinops::Operand<'a> {
    fn from(operand: &'a Operand) -> Self {
        match *operand {
            Operand::Tensor(ref tensor) => tensor.get().view().into(),
            Operand::Bool(number) => number.into(),
            Operand::Int(number) => number.into(),
            Operand::Float(number) => number.into(),
        }
    }
}

#[pyfunction]
pub fn binary(py: Python<'_>, op: &str, x: Operand, y: Operand) -> PyResult<Tensor> {
    let op: BinaryOp = op.parse().map_err(exception)?;
    let tensor = x.tensor().or(y.tensor());
    let tensor = tensor.ok_or_else(|| PyValueError::new_err("one operand must be a tensor"))?;
    Tensor::made(py, &tensor.device, || twinops::broadcast(op, &x, &y))
}

#[pyfunction]
pub fn binary_into(py: Python<'_>, op: &str, x: Operand, y: Operand, out: &Tensor) -> PyResult<()> {
    let op: BinaryOp = op.parse().map_err(exception)?;
    if !out.writable {
        return Err(PyValueError::new_err(format!("{op}: the output is read-only")));
    }
    let (device, out) = (&out.device, out.view());
    device.run(py, || {
        let (first, dtype) = (out.as_ptr().cast_mut(), out.dtype());
        // SAFETY: the memory is writable and on loan, and an op's output may overlap its inputs.
        let out = unsafe {
            ViewMut::from_raw_parts(out.device(), first, dtype, out.shape(), out.strides())
        }?;
        twinops::broadcast_into(op, &x, &y, out)
    })
}
