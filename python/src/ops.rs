//! Plain histograms, confusion matrices, `gather_nd` and the Hamming ops.

use crate::arguments::{Argument, label, limit, natural};
use crate::call::{Call, call};
use crate::device::Device;
use crate::tensor::Tensor;
use crate::{Object, dtype, inputs, numpy_arrays};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::borrow::Cow;
use twinops::{ConfusionOptions, DType, HistogramOptions, Result};

pub type Range<'py> = Option<(Object<'py>, Object<'py>)>;
pub type Pair<'py> = (Object<'py>, Object<'py>);

/// Any array as a CPU tensor, which takes a copy only from a GPU.
#[pyfunction]
pub fn on_cpu(op: &str, value: &Object<'_>) -> PyResult<Tensor> {
    call(op, None, value.py(), [value], |call, [value]| {
        let tensor = call.tensor(value)?;
        if call.device == Device::CPU {
            return Ok(tensor.into_owned());
        }
        Ok(Tensor::result(Device::CPU, call.run(|| tensor.view().to_device(&Device::CPU.inner))?))
    })
}

#[pyfunction]
pub fn histogram<'py>(
    x: &Object<'py>,
    bins: &Object<'py>,
    range: Range<'py>,
    f16_as_f32: bool,
    finite: bool,
) -> PyResult<Pair<'py>> {
    call("histogram", None, x.py(), [x], |call, [x]| {
        let options = HistogramOptions::new(natural("bins", bins)?).f16_as_f32(f16_as_f32);
        let options = with_range(if finite { options.finite() } else { options }, range)?;
        let x = call.tensor(x)?;
        let result = call.run(|| twinops::histogram(x.view(), options))?;
        Ok((call.result(result.counts)?, call.result(result.edges)?))
    })
}

pub fn with_range(options: HistogramOptions, range: Range<'_>) -> PyResult<HistogramOptions> {
    range.map_or(Ok(options), |(low, high)| Ok(options.typed_range(limit(&low)?, limit(&high)?)))
}

#[pyfunction]
pub fn min_max<'py>(x: &Object<'py>, finite: bool) -> PyResult<Object<'py>> {
    let extremes =
        |x: &twinops::Tensor| if finite { twinops::min_max_finite(x) } else { twinops::min_max(x) };
    call("min_max", None, x.py(), [x], |call, [x]| {
        let x = call.tensor(x)?;
        call.made(|| extremes(x.view())?.to_tensor().to_device(x.view().device()))
    })
}

#[pyfunction]
pub fn confusion_matrix<'py>(
    labels: &Object<'py>,
    predictions: &Object<'py>,
    classes: Option<&Object<'py>>,
    weights: &Object<'py>,
    ignore_label: &Object<'py>,
    skip_out_of_range: bool,
) -> PyResult<Object<'py>> {
    let arrays = [labels, predictions, weights];
    call("confusion_matrix", None, labels.py(), arrays, |call, [labels, predictions, weights]| {
        let (labels, predictions) = (call.tensor(labels)?, call.tensor(predictions)?);
        let classes = classes.map(|classes| natural("num_classes", classes)).transpose()?;
        let weights = call.optional(weights)?;
        let options = confusion_options(classes, label(ignore_label)?, skip_out_of_range);
        let options = weights.as_ref().map_or(options, |weights| options.weights(weights.view()));
        call.made(|| twinops::confusion_matrix(labels.view(), predictions.view(), options))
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
pub fn gather_nd<'py>(
    data: &Object<'py>,
    indices: &Object<'py>,
    batch_dims: &Object<'py>,
) -> PyResult<Object<'py>> {
    call("gather_nd", None, data.py(), [data, indices], |call, [data, indices]| {
        let given = call.ints("indices", indices)?;
        let indices = match given.view().dtype() {
            DType::I32 | DType::I64 => given,
            DType::U64 => {
                return Err(PyTypeError::new_err("indices must fit int64, which uint64 does not"));
            }
            DType::U32 => call.temporary(|| twinops::astype(given.view(), DType::I64))?,
            _ => call.temporary(|| twinops::astype(given.view(), DType::I32))?,
        };
        let (batch_dims, data) = (natural("batch_dims", batch_dims)?, call.tensor(data)?);
        call.made(|| twinops::gather_nd(data.view(), indices.view(), batch_dims))
    })
}

/// Python ints take the dtype of the other array, or else the 64-bit one that holds them.
pub fn codes<'a, 'py>(
    call: &Call<'a, 'py>,
    [x, y]: [&'a Argument<'a, 'py>; 2],
) -> PyResult<[Cow<'a, Tensor>; 2]> {
    let typed = |codes: &'a Argument<'a, 'py>| {
        let is_array = codes.foreign.is_some() || numpy_arrays::exact(codes.value).is_some();
        let is_plain = !is_array && inputs(call.py, "is_plain", (codes.value,))?.is_truthy()?;
        (!is_plain).then(|| call.ints("a code", codes)).transpose()
    };
    let arrays = [typed(x)?, typed(y)?];
    let dtype =
        match arrays.each_ref().map(|codes| Some(dtype::name(codes.as_ref()?.view().dtype()))) {
            [Some(x), Some(y)] if x != y => {
                return Err(PyTypeError::new_err(format!(
                    "the codes must have one dtype, not {x} and {y}"
                )));
            }
            [x, y] => x.or(y),
        };
    let or_plain = |array: Option<_>, plain: &Argument<'_, 'py>| {
        let converted = || inputs(call.py, "plain_codes", (plain.value, dtype, (x.value, y.value)));
        array.map_or_else(|| call.moved(&converted()?), Ok)
    };
    let [first, second] = arrays;
    Ok([or_plain(first, x)?, or_plain(second, y)?])
}

fn distances<'py>(
    op: &str,
    arrays: [&Object<'py>; 2],
    measure: fn(&twinops::Tensor, &twinops::Tensor) -> Result<twinops::Tensor>,
) -> PyResult<Object<'py>> {
    call(op, None, arrays[0].py(), arrays, |call, arguments| {
        let [x, y] = codes(call, arguments.each_ref())?;
        call.made(|| measure(x.view(), y.view()))
    })
}

#[pyfunction]
pub fn hamming<'py>(x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
    distances("hamming", [x, y], |x, y| twinops::hamming(x, y))
}

#[pyfunction]
pub fn hamming_rows<'py>(x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
    distances("hamming_rows", [x, y], |x, y| twinops::hamming_rows(x, y))
}

#[pyfunction]
pub fn hamming_pairs<'py>(x: &Object<'py>, y: &Object<'py>) -> PyResult<Object<'py>> {
    distances("hamming_pairs", [x, y], |x, y| twinops::hamming_pairs(x, y))
}

#[pyfunction]
pub fn pack_bits<'py>(x: &Object<'py>) -> PyResult<Object<'py>> {
    call("pack_bits", None, x.py(), [x], |call, [x]| {
        let x = call.tensor(x)?;
        call.made(|| twinops::pack_bits(x.view()))
    })
}
