//! Writing into an array that the user gave as `out`.

use crate::arguments::Argument;
use crate::call::Call;
use crate::device::Device;
use crate::tensor::Tensor;
use crate::{Object, dtype, inputs, numpy_arrays};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::borrow::Cow;
use twinops::{DType, Result, ViewMut};

impl<'a, 'py> Call<'a, 'py> {
    /// Has `write` fill `out`, which must be of this dtype and shape, and returns it.
    pub fn overwrite(
        &self,
        out: &'a Argument<'a, 'py>,
        dtype: DType,
        shape: &[usize],
        write: impl FnOnce(ViewMut<'_>) -> Result<()> + Send,
    ) -> PyResult<Object<'py>> {
        let target = self.output(out)?;
        let target = target.view();
        if target.dtype() != dtype {
            let [wanted, found] = [dtype, target.dtype()].map(dtype::name);
            return Err(PyTypeError::new_err(format!("out must be {wanted}, not {found}")));
        }
        if target.shape() != shape {
            let (wanted, found) =
                (PyTuple::new(self.py, shape)?, PyTuple::new(self.py, target.shape())?);
            return Err(PyValueError::new_err(format!(
                "out must have the shape {wanted}, not {found}"
            )));
        }
        if let Some(array) = &out.foreign {
            array.library.will_write.call1(self.py, (out.value,))?;
        }
        self.run(|| {
            let first = target.as_ptr().cast_mut();
            // SAFETY: the memory is writable and on loan, and an op's output may overlap its inputs.
            write(unsafe {
                ViewMut::from_raw_parts(target.device(), first, dtype, shape, target.strides())
            }?)
        })?;
        Ok(out.value.clone())
    }

    /// As [`made`](Self::made), but copied into `out` unless that is `None`.
    pub fn made_into(
        &self,
        out: &'a Argument<'a, 'py>,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Object<'py>> {
        if out.value.is_none() {
            return self.made(op);
        }
        let result = self.temporary(op)?;
        let result = result.view();
        self.overwrite(out, result.dtype(), result.shape(), |mut out| out.copy_from(result))
    }

    /// Refuses what [`tensor`](Self::tensor) would copy, since the results would land in the copy.
    fn output(&self, out: &'a Argument<'a, 'py>) -> PyResult<Cow<'a, Tensor>> {
        let at_hand = numpy_arrays::exact(out.value).filter(|_| self.device == Device::CPU);
        let tensor = match at_hand.map(numpy_arrays::borrow).transpose()?.flatten() {
            Some(tensor) => Cow::Owned(tensor),
            None if out.foreign.is_some() => self.tensor(out)?,
            None => {
                inputs(self.py, "check_output", (out.value, self.device.inner.to_string()))?;
                self.tensor(out)?
            }
        };
        if tensor.writable {
            Ok(tensor)
        } else {
            Err(PyValueError::new_err("the output is read-only"))
        }
    }
}
