//! Element types under their NumPy names and their DLPack codes.

use crate::dlpack::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use twinops::DType::{self, *};

const INT: u8 = 0;
const UINT: u8 = 1;
const FLOAT: u8 = 2;
const BFLOAT: u8 = 4;
const BOOL: u8 = 6;

const TYPES: [(DType, &str, u8); 13] = [
    (Bool, "bool", BOOL),
    (I8, "int8", INT),
    (I16, "int16", INT),
    (I32, "int32", INT),
    (I64, "int64", INT),
    (U8, "uint8", UINT),
    (U16, "uint16", UINT),
    (U32, "uint32", UINT),
    (U64, "uint64", UINT),
    (F16, "float16", FLOAT),
    (BF16, "bfloat16", BFLOAT),
    (F32, "float32", FLOAT),
    (F64, "float64", FLOAT),
];

fn row(dtype: DType) -> (DType, &'static str, u8) {
    TYPES.into_iter().find(|row| row.0 == dtype).expect("every dtype has a row")
}

fn unsupported(what: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "twinops takes bool, ints and floats of 16 to 64 bits, not {what}"
    ))
}

pub fn name(dtype: DType) -> &'static str {
    row(dtype).1
}

pub fn named(name: &str) -> PyResult<DType> {
    TYPES.into_iter().find(|row| row.1 == name).map(|row| row.0).ok_or_else(|| unsupported(name))
}

pub fn to_dlpack(dtype: DType) -> DataType {
    DataType { code: row(dtype).2, bits: 8 * dtype.size() as u8, lanes: 1 }
}

pub fn from_dlpack(foreign: DataType) -> PyResult<DType> {
    let found = DType::ALL.iter().find(|&&dtype| to_dlpack(dtype) == foreign);
    found.copied().ok_or_else(|| unsupported(&format!("DLPack's {foreign:?}")))
}
