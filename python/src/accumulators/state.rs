//! All that an accumulator has taken in, as the NumPy arrays that a pickle holds.

use crate::numpy_arrays::{convert, owning};
use crate::{Object, dtype, exception};
use pyo3::prelude::*;
use twinops::unstable::State;

/// The shape of the slices, the counts, and the weights' dtype with the words of their sums.
pub type Stored<'py> = (Option<Vec<usize>>, Object<'py>, Option<(String, Object<'py>)>);

pub fn stored(py: Python<'_>, State { kept, cells, sums }: State) -> PyResult<Stored<'_>> {
    let sums = sums
        .map(|(dtype, words)| owning(py, words).map(|words| (dtype::name(dtype).into(), words)));
    Ok((kept, owning(py, cells)?, sums.transpose()?))
}

pub fn loaded((kept, cells, sums): Stored<'_>) -> PyResult<State> {
    let copy = |array: &Object<'_>| convert(array)?.view().to_contiguous().map_err(exception);
    let sums = sums.map(|(dtype, words)| PyResult::Ok((dtype::named(&dtype)?, copy(&words)?)));
    Ok(State { kept, cells: copy(&cells)?, sums: sums.transpose()? })
}
