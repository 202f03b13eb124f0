//! A tensor or a Python number, whose ints have no bounds.

use crate::{Object, dtype};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat};
use twinops::unstable::Broadcast;
use twinops::{BinaryOp, DType, Tensor};

const BEYOND_ANY_INT: i128 = 1 << 64;

pub enum Operand<'a, 'py> {
    Ready(twinops::Operand<'a>),
    Int(&'a Object<'py>),
}

impl<'a, 'py> Operand<'a, 'py> {
    /// Without a tensor, the value is one of Python's own numbers.
    pub fn new(value: &'a Object<'py>, tensor: Option<&'a Tensor>) -> Self {
        if let Some(tensor) = tensor {
            Self::Ready(tensor.into())
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            Self::Ready(float.value().into())
        } else if let Ok(truth) = value.cast_exact::<PyBool>() {
            Self::Ready(truth.is_true().into())
        } else {
            Self::Int(value)
        }
    }

    /// One that promotes as this does.
    pub fn of_its_kind(&self) -> twinops::Operand<'a> {
        match *self {
            Self::Ready(operand) => operand,
            Self::Int(_) => 0.into(),
        }
    }

    /// For an op that computes in `dtype`. A predicate takes ints that the type does not hold.
    pub fn fitted(&self, op: BinaryOp, dtype: DType) -> PyResult<twinops::Operand<'a>> {
        let int = match *self {
            Self::Ready(operand) => return Ok(operand),
            Self::Int(int) if dtype.is_float() => return Ok(int.extract::<f64>()?.into()),
            Self::Int(int) => int,
        };
        let number = match int.extract::<i64>().map(i128::from).or_else(|_| int.extract()) {
            Ok(number) => number.clamp(-BEYOND_ANY_INT, BEYOND_ANY_INT),
            Err(_) if int.lt(0)? => -BEYOND_ANY_INT,
            Err(_) => BEYOND_ANY_INT,
        };
        let count = 1i128 << (8 * dtype.size());
        let least = if dtype.is_signed_int() { -count / 2 } else { 0 };
        if (least..least + count).contains(&number) || Broadcast::is_predicate(op) {
            return Ok(number.into());
        }
        let dtype = dtype::name(dtype);
        Err(PyOverflowError::new_err(format!(
            "the Python integer {int} is out of bounds for {dtype}"
        )))
    }
}
