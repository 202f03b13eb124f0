//! Reductions, quantiles and casts.

use crate::arguments::axes;
use crate::call::call;
use crate::{Object, dtype};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use twinops::unstable::{Levels, quantiles_as, sum_as};
use twinops::{Axes, DType, Result, Tensor};

/// NumPy's function of that name. Only `sum` takes a `dtype`.
#[pyfunction]
pub fn reduce<'py>(
    name: &str,
    x: &Object<'py>,
    axis: &Object<'py>,
    keepdims: bool,
    dtype: Option<&str>,
    out: &Object<'py>,
) -> PyResult<Object<'py>> {
    call(name, None, x.py(), [x, out], |call, [x, out]| {
        let (x, dtype) = (call.tensor(x)?, dtype.map(dtype::named).transpose()?);
        let (x, axes) = (x.view(), axes(axis, x.view().shape().len())?.keepdims(keepdims));
        let op: fn(&Tensor, Axes, Option<DType>) -> _ = match name {
            "sum" => sum,
            "min" => |x, axes, _| twinops::min(x, axes),
            "max" => |x, axes, _| twinops::max(x, axes),
            "argmin" => |x, axes, _| twinops::argmin(x, axes),
            "argmax" => |x, axes, _| twinops::argmax(x, axes),
            _ => return Err(PyValueError::new_err("there is no such reduction")),
        };
        call.made_into(out, || op(x, axes, dtype))
    })
}

/// Floats are summed as they are. Otherwise each element is first cast to `dtype`, as in NumPy.
fn sum(x: &Tensor, axes: Axes, dtype: Option<DType>) -> Result<Tensor> {
    let Some(dtype) = dtype else { return twinops::sum(x, axes) };
    let is_cast = x.dtype().is_float() != dtype.is_float() || dtype == DType::Bool;
    let cast = is_cast.then(|| twinops::astype(x, dtype)).transpose()?;
    let total = sum_as(cast.as_ref().unwrap_or(x), &axes, dtype)?;
    if total.dtype() == dtype { Ok(total) } else { twinops::astype(total, dtype) }
}

/// `levels` are the values of `q`, its shape, and whether it is "plain", of "ints" or of "doubles".
#[pyfunction]
pub fn quantile<'py>(
    x: &Object<'py>,
    levels: (Vec<f64>, Vec<usize>, String),
    axis: &Object<'py>,
    keepdims: bool,
    out: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (levels, shape, kind) = levels;
    let kind = match kind.as_str() {
        "plain" => Levels::Plain,
        "ints" => Levels::Ints,
        _ => Levels::Doubles,
    };
    call("quantile", None, x.py(), [x, out], |call, [x, out]| {
        let x = call.tensor(x)?;
        let axes = axes(axis, x.view().shape().len())?.keepdims(keepdims);
        call.made_into(out, || quantiles_as(x.view(), &levels, &shape, &axes, kind))
    })
}

#[pyfunction]
pub fn astype<'py>(x: &Object<'py>, dtype: &str) -> PyResult<Object<'py>> {
    call("astype", None, x.py(), [x], |call, [x]| {
        let (x, dtype) = (call.tensor(x)?, dtype::named(dtype)?);
        call.made(|| twinops::astype(x.view(), dtype))
    })
}
