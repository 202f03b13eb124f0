//! `take` and the scatters.

use crate::arguments::{self, Argument};
use crate::call::{Call, call};
use crate::tensor::Tensor;
use crate::{Object, dtype, exception, inputs};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::borrow::Cow;
use twinops::{DType, ScatterReduction};

/// With no axis, the data is flattened.
#[pyfunction]
pub fn take<'py>(
    data: &Object<'py>,
    indices: &Object<'py>,
    axis: Option<&Object<'py>>,
    is_along: bool,
    out: &Object<'py>,
) -> PyResult<Object<'py>> {
    let name = if is_along { "take_along_axis" } else { "take" };
    call(name, None, data.py(), [data, indices, out], |call, [data, indices, out]| {
        let (data, indices) = (call.tensor(data)?, call.ints("indices", indices)?);
        let (data, indices) = (data.view(), indices.view());
        let axis = axis.map(|axis| arguments::axis(axis, data.shape().len())).transpose()?;
        let take = |data: &twinops::Tensor, axis| match is_along {
            true => twinops::take_along_axis(data, indices, axis),
            false => twinops::take(data, indices, axis),
        };
        call.made_into(out, || match axis {
            Some(axis) => take(data, axis),
            None if data.is_contiguous() => take(&*data.reshape(&[data.len()])?, 0),
            None => take(&*data.to_contiguous()?.reshape(&[data.len()])?, 0),
        })
    })
}

/// With an axis it is `index_add`. If `out` is `data`, it works in place.
#[pyfunction]
pub fn scatter<'py>(
    data: &Object<'py>,
    indices: &Object<'py>,
    updates: &Object<'py>,
    reduction: &str,
    axis: Option<&Object<'py>>,
    out: &Object<'py>,
) -> PyResult<Object<'py>> {
    let name = if axis.is_some() { "index_add" } else { "scatter_nd" };
    let (is_in_place, arrays) = (out.is(data), [data, indices, updates, out]);
    call(name, None, data.py(), arrays, |call, [data, indices, updates, out]| {
        let (data, indices) = (call.tensor(data)?, call.ints("indices", indices)?);
        let updates = of_dtype(call, updates, data.view().dtype())?;
        let (data, indices, updates) = (data.view(), indices.view(), updates.view());
        let axis = axis.map(|axis| arguments::axis(axis, data.shape().len())).transpose()?;
        let reduction: ScatterReduction = reduction.parse().map_err(exception)?;
        if is_in_place {
            return call.overwrite(out, data.dtype(), data.shape(), |data| match axis {
                Some(axis) => twinops::index_add_in_place(data, axis, indices, updates),
                None => twinops::scatter_nd_in_place(data, indices, updates, reduction),
            });
        }
        call.made_into(out, || match axis {
            Some(axis) => twinops::index_add(data, axis, indices, updates),
            None => twinops::scatter_nd(data, indices, updates, reduction),
        })
    })
}

/// Python's numbers take the data's dtype, and an array must have it.
fn of_dtype<'a, 'py>(
    call: &Call<'a, 'py>,
    updates: &'a Argument<'a, 'py>,
    dtype: DType,
) -> PyResult<Cow<'a, Tensor>> {
    if updates.foreign.is_none() && !updates.value.hasattr("dtype")? {
        let numbers =
            call.moved(&inputs(call.py, "plain_updates", (updates.value, dtype::name(dtype)))?)?;
        return call.temporary(|| twinops::astype(numbers.view(), dtype));
    }
    let updates = call.tensor(updates)?;
    match [dtype, updates.view().dtype()].map(dtype::name) {
        [wanted, found] if wanted == found => Ok(updates),
        [wanted, found] => Err(PyTypeError::new_err(format!(
            "the updates must be {wanted}, as the data is, not {found}"
        ))),
    }
}
