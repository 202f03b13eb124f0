//! `twinops._native`: the library's calls on any library's arrays. The Python package around it holds
//! the signatures and the docs, and converts the arguments that are not arrays yet.

mod accumulators;
mod arguments;
mod broadcast;
mod call;
mod checks;
mod classifier;
mod device;
mod dlpack;
mod dtype;
mod histograms;
mod indexing;
mod library;
mod metrics;
mod numpy_arrays;
mod ops;
mod output;
mod reductions;
mod search;
mod tensor;

use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use twinops::Error;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        accumulators::{
            ConfusionAccumulator, CurveAccumulator, HistogramAccumulator, QuantileAccumulator,
        },
        broadcast::{binary_op, ufunc},
        checks::{begin_deferring, check, end_deferring},
        classifier::{ReliabilityAccumulator, TopKAccumulator, areas, curve},
        device::{Device, release_memory},
        histograms::{bincount, histogram_with, histogramdd},
        indexing::{scatter, take},
        metrics::Metrics,
        ops::{
            confusion_matrix, gather_nd, hamming, hamming_pairs, hamming_rows, histogram, min_max,
            on_cpu, pack_bits,
        },
        reductions::{astype, quantile, reduce},
        search::{beside, rescore, search},
        tensor::Tensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

type Object<'py> = Bound<'py, PyAny>;
/// Has room for as many axes as NumPy allows.
type AxisList<T> = arrayvec::ArrayVec<T, 64>;

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::IndexOutOfBounds { .. } => PyIndexError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::NoDevice { .. } | Error::Driver { .. } | Error::NotCapturable { .. } => {
            PyRuntimeError::new_err(message)
        }
        _ => PyValueError::new_err(message),
    }
}

/// As `call1`, which under the stable ABI of Python 3.11 packs a tuple.
fn call_on<'py>(function: &Py<PyAny>, argument: &Object<'py>) -> PyResult<Object<'py>> {
    let end = std::ptr::null_mut::<ffi::PyObject>();
    // SAFETY: both objects are alive, the thread is attached, and null ends the arguments.
    unsafe {
        let result = ffi::PyObject_CallFunctionObjArgs(function.as_ptr(), argument.as_ptr(), end);
        Bound::from_owned_ptr_or_err(argument.py(), result)
    }
}

/// Calls a function of `twinops._inputs`, which has the rare cases that are simpler in Python.
fn inputs<'py>(py: Python<'py>, name: &str, args: impl PyCallArgs<'py>) -> PyResult<Object<'py>> {
    py.import("twinops._inputs")?.call_method1(name, args)
}
