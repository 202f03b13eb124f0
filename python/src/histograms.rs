//! `bincount`, and histograms with edges, rules, weights, densities, axes or several dimensions.

use crate::arguments::{Argument, axes, natural};
use crate::call::{Call, call};
use crate::ops::{Pair, Range, with_range};
use crate::tensor::Tensor;
use crate::{Object, dtype, exception, numpy_arrays};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::borrow::Cow;
use twinops::{BinRule, Bins, CountOptions, HistogramOptions};

const MOST_COORDINATES: usize = 8;

/// One coordinate's `bins`, as `twinops._bins.Bins` has sorted them out.
#[derive(FromPyObject)]
pub struct Choice<'py> {
    number: Object<'py>,
    rule: Option<String>,
    edges: Object<'py>,
    range: Range<'py>,
    f16_as_f32: bool,
    finite: bool,
}

impl Choice<'_> {
    fn bins<'e>(&self, edges: Option<&'e Tensor>) -> PyResult<Bins<'e>> {
        let equal =
            HistogramOptions::new(natural("bins", &self.number)?).f16_as_f32(self.f16_as_f32);
        let equal =
            with_range(if self.finite { equal.finite() } else { equal }, self.range.clone())?;
        Ok(match (edges, &self.rule) {
            (Some(edges), _) => edges.view().into(),
            (_, Some(rule)) => (rule.parse::<BinRule>().map_err(exception)?, equal).into(),
            _ => equal.into(),
        })
    }
}

/// NumPy's may serve data on a GPU.
fn edges<'a, 'py>(
    call: &Call<'a, 'py>,
    edges: &'a Argument<'a, 'py>,
) -> PyResult<Option<Cow<'a, Tensor>>> {
    if edges.foreign.is_none() && !edges.value.is_none() {
        return Ok(Some(Cow::Owned(numpy_arrays::convert(edges.value)?)));
    }
    call.optional(edges)
}

fn counting(weights: Option<&Tensor>, density: bool) -> CountOptions<'_> {
    weights
        .map(Tensor::view)
        .into_iter()
        .fold(CountOptions::new().density(density), CountOptions::weights)
}

#[pyfunction]
pub fn histogram_with<'py>(
    x: &Object<'py>,
    bins: Choice<'py>,
    density: bool,
    weights: &Object<'py>,
    axis: &Object<'py>,
) -> PyResult<Pair<'py>> {
    call("histogram", None, x.py(), [x, weights, &bins.edges], |call, [x, weights, listed]| {
        let (x, weights, listed) = (call.tensor(x)?, call.optional(weights)?, edges(call, listed)?);
        let options =
            counting(weights.as_deref(), density).over(axes(axis, x.view().shape().len())?);
        let bins = bins.bins(listed.as_deref())?;
        let result = call.run(|| twinops::histogram_with(x.view(), bins, options))?;
        Ok((call.result(result.counts)?, call.result(result.edges)?))
    })
}

/// The counts, and then each coordinate's edges.
#[pyfunction]
pub fn histogramdd<'py>(
    name: &str,
    coordinates: Vec<(Object<'py>, Choice<'py>)>,
    density: bool,
    weights: &Object<'py>,
) -> PyResult<Vec<Object<'py>>> {
    let (py, count) = (weights.py(), coordinates.len());
    if count > MOST_COORDINATES {
        let reason =
            format!("{name}: there must be 1 to {MOST_COORDINATES} coordinates, not {count}");
        return Err(PyValueError::new_err(reason));
    }
    let none = py.None().into_bound(py);
    let mut arrays = [&none; 2 * MOST_COORDINATES + 1];
    let given =
        coordinates.iter().map(|(x, _)| x).chain(coordinates.iter().map(|(_, bins)| &bins.edges));
    arrays.iter_mut().zip(given.chain([weights])).for_each(|(place, array)| *place = array);
    call(name, None, py, arrays, |call, arrays| {
        let tensors =
            (0..count).map(|k| Ok((call.tensor(&arrays[k])?, edges(call, &arrays[count + k])?)));
        let (tensors, weights) =
            (tensors.collect::<PyResult<Vec<_>>>()?, call.optional(&arrays[2 * count])?);
        let with_bins = tensors.iter().zip(&coordinates);
        let with_bins =
            with_bins.map(|((x, listed), (_, bins))| Ok((x.view(), bins.bins(listed.as_deref())?)));
        let (with_bins, options) =
            (with_bins.collect::<PyResult<Vec<_>>>()?, counting(weights.as_deref(), density));
        let result = call.run(|| twinops::histogramdd(&with_bins, options))?;
        [result.counts].into_iter().chain(result.edges).map(|tensor| call.result(tensor)).collect()
    })
}

#[pyfunction]
pub fn bincount<'py>(
    x: &Object<'py>,
    weights: &Object<'py>,
    minlength: &Object<'py>,
) -> PyResult<Object<'py>> {
    call("bincount", None, x.py(), [x, weights], |call, [x, weights]| {
        let values = match call.tensor(x)? {
            floats if floats.view().dtype().is_float() && !floats.view().is_empty() => {
                let found = dtype::name(floats.view().dtype());
                return Err(PyTypeError::new_err(format!("x must hold ints, not {found}")));
            }
            empty if empty.view().dtype().is_float() => call.ints("x", x)?,
            values => values,
        };
        let (weights, minlength) = (call.optional(weights)?, natural("minlength", minlength)?);
        call.made(|| {
            twinops::bincount(values.view(), weights.as_deref().map(Tensor::view), minlength)
        })
    })
}
