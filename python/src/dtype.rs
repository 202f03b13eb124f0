//! Element types under their NumPy names and numbers, and their DLPack codes.

use crate::dlpack::DataType;
use numpy::npyffi::NPY_TYPES::{self, *};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use twinops::DType::{self, *};

const INT: u8 = 0;
const UINT: u8 = 1;
const FLOAT: u8 = 2;
const BFLOAT: u8 = 4;
const BOOL: u8 = 6;

/// What NumPy means by 64 bits.
const LONG_IS_WIDE: bool = size_of::<std::ffi::c_long>() == 8;
const WIDE_INT: NPY_TYPES = if LONG_IS_WIDE { NPY_LONG } else { NPY_LONGLONG };
const WIDE_UINT: NPY_TYPES = if LONG_IS_WIDE { NPY_ULONG } else { NPY_ULONGLONG };

/// NumPy has no `bfloat16` of its own, so that is handed over as its bits.
const TYPES: [(DType, &str, u8, NPY_TYPES); 13] = [
    (Bool, "bool", BOOL, NPY_BOOL),
    (I8, "int8", INT, NPY_BYTE),
    (I16, "int16", INT, NPY_SHORT),
    (I32, "int32", INT, NPY_INT),
    (I64, "int64", INT, WIDE_INT),
    (U8, "uint8", UINT, NPY_UBYTE),
    (U16, "uint16", UINT, NPY_USHORT),
    (U32, "uint32", UINT, NPY_UINT),
    (U64, "uint64", UINT, WIDE_UINT),
    (F16, "float16", FLOAT, NPY_HALF),
    (BF16, "bfloat16", BFLOAT, NPY_USHORT),
    (F32, "float32", FLOAT, NPY_FLOAT),
    (F64, "float64", FLOAT, NPY_DOUBLE),
];

fn row(dtype: DType) -> (DType, &'static str, u8, NPY_TYPES) {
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

pub fn to_numpy(dtype: DType) -> NPY_TYPES {
    row(dtype).3
}

pub fn from_numpy(kind: u8, size: usize) -> Option<DType> {
    let code = match kind {
        b'b' => BOOL,
        b'i' => INT,
        b'u' => UINT,
        b'f' => FLOAT,
        _ => return None,
    };
    with_code(code, size * 8)
}

fn with_code(code: u8, bits: usize) -> Option<DType> {
    TYPES.iter().find(|row| row.2 == code && 8 * row.0.size() == bits).map(|row| row.0)
}

pub fn to_dlpack(dtype: DType) -> DataType {
    DataType { code: row(dtype).2, bits: 8 * dtype.size() as u8, lanes: 1 }
}

pub fn from_dlpack(foreign: DataType) -> PyResult<DType> {
    let found = with_code(foreign.code, foreign.bits.into()).filter(|_| foreign.lanes == 1);
    found.ok_or_else(|| unsupported(&format!("DLPack's {foreign:?}")))
}
