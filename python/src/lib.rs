//! `twinops._native`: the library's calls on DLPack tensors. The Python package around it gives
//! them NumPy's manners, and is the only caller.

mod accumulators;
mod device;
mod dlpack;
mod dtype;
mod metrics;
mod ops;
mod tensor;

use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use twinops::Error;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        accumulators::{ConfusionAccumulator, HistogramAccumulator},
        device::Device,
        metrics::Metrics,
        ops::{
            binary, binary_into, confusion_matrix, gather_nd, hamming, hamming_pairs, hamming_rows,
            hamming_search, histogram, min_max, pack_bits,
        },
        tensor::Tensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::IndexOutOfBounds { .. } => PyIndexError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::NoDevice { .. } | Error::Driver { .. } => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
