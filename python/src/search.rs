//! Searches of binary codes, and rescoring.

use crate::arguments::natural;
use crate::call::call;
use crate::ops::{Pair, codes};
use crate::tensor::Tensor;
use crate::{Object, exception};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twinops::{DType, SearchOptions, VectorMetric};

/// The search of that name, whose `bound` is `k`, a distance or a similarity. Those of the codes among
/// themselves ignore the queries.
#[pyfunction]
pub fn search<'py>(
    name: &str,
    inputs: (Object<'py>, Object<'py>),
    bound: &Object<'py>,
    allowed: &Object<'py>,
    first_id: &Object<'py>,
    max_matches: &Object<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    call(
        name,
        None,
        bound.py(),
        [&inputs.0, &inputs.1, allowed],
        |call, [table, queries, allowed]| {
            let ([table, queries], allowed) = (
                codes(call, [table, queries])?,
                (!allowed.value.is_none()).then(|| call.following(allowed)).transpose()?,
            );
            let options = SearchOptions::new()
                .first_id(natural("first_id", first_id)? as u64)
                .max_matches(natural("max_matches", max_matches)?);
            let options = allowed
                .as_deref()
                .map(Tensor::view)
                .into_iter()
                .fold(options, SearchOptions::allowed);
            let (table, queries) = (table.view(), queries.view());
            let (k, distance) = (|| natural("k", bound), || natural("max_distance", bound));
            macro_rules! run {
            ($op:ident($($input:ident),+; $bound:expr) => $($field:ident),+) => {{
                let bound = $bound;
                call.run(|| twinops::$op($($input,)+ bound, options).map(|found| vec![$(found.$field),+]))?
            }};
        }
            let results = match name {
                "hamming_search" => {
                    run!(hamming_search_with(table, queries; k()?) => distances, ids)
                }
                "tanimoto_search" => {
                    run!(tanimoto_search(table, queries; k()?) => similarities, ids)
                }
                "hamming_range_search" => {
                    run!(hamming_range_search(table, queries; distance()?) => limits, distances, ids)
                }
                "tanimoto_range_search" => {
                    run!(tanimoto_range_search(table, queries; bound.extract::<f64>()?) => limits, similarities, ids)
                }
                "hamming_duplicates" => {
                    run!(hamming_duplicates(table; distance()?) => pairs, distances)
                }
                "duplicate_groups" => {
                    let distance = distance()?;
                    vec![call.run(|| twinops::duplicate_groups(table, distance))?]
                }
                _ => return Err(PyValueError::new_err("there is no such search")),
            };
            PyTuple::new(
                call.py,
                results
                    .into_iter()
                    .map(|tensor| call.result(tensor))
                    .collect::<PyResult<Vec<_>>>()?,
            )
        },
    )
}

/// A copy of one of NumPy's arrays, on the device and in the library of `model`.
#[pyfunction]
pub fn beside<'py>(array: &Object<'py>, model: &Object<'py>) -> PyResult<Object<'py>> {
    call("search_in_parts", None, model.py(), [model], |call, _| {
        let (array, device) = (crate::numpy_arrays::convert(array)?, call.device);
        call.made(|| array.view().to_device(&device.inner))
    })
}

#[pyfunction]
pub fn rescore<'py>(
    vectors: &Object<'py>,
    queries: &Object<'py>,
    ids: &Object<'py>,
    k: &Object<'py>,
    metric: &str,
) -> PyResult<Pair<'py>> {
    call("rescore", None, vectors.py(), [vectors, queries, ids], |call, [vectors, queries, ids]| {
        // Python's own floats have no dtype to keep.
        let single = |argument| {
            let tensor = call.tensor(argument)?;
            match tensor.view().dtype() == DType::F64 && !argument.value.hasattr("dtype")? {
                true => call.temporary(|| twinops::astype(tensor.view(), DType::F32)),
                false => Ok(tensor),
            }
        };
        let (vectors, queries, ids) = (single(vectors)?, single(queries)?, call.ints("ids", ids)?);
        let (k, metric) = (natural("k", k)?, metric.parse::<VectorMetric>().map_err(exception)?);
        let best =
            call.run(|| twinops::rescore(vectors.view(), queries.view(), ids.view(), k, metric))?;
        Ok((call.result(best.scores)?, call.result(best.ids)?))
    })
}
