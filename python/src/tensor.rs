//! An array on loan from another library, or a result on its way to one.

use crate::device::Device;
use crate::dlpack::{self, Loan};
use crate::{dtype, exception};
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::sync::Arc;
use twinops::{DType, Result, View};

#[pyclass(frozen, module = "twinops._native")]
pub struct Tensor {
    /// Valid for as long as `memory` lives.
    view: View<'static>,
    memory: Arc<Memory>,
    pub device: Device,
    #[pyo3(get)]
    pub writable: bool,
}

enum Memory {
    Borrowed { _loan: Loan },
    Result(Option<twinops::Tensor>, Device),
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Self::Result(result, device) = self
            && let Some(result) = result.take()
        {
            device.take_back(result);
        }
    }
}

/// # Safety
/// The result must not be used once the memory of `tensor` is gone, and `dtype` be of its size.
unsafe fn alias(tensor: &twinops::Tensor, dtype: DType) -> PyResult<View<'static>> {
    let (device, first) = (tensor.device(), tensor.as_ptr());
    // SAFETY: the caller's contract.
    unsafe { View::from_raw_parts(device, first, dtype, tensor.shape(), tensor.strides()) }
        .map_err(exception)
}

impl Tensor {
    pub fn view(&self) -> &twinops::Tensor {
        &self.view
    }

    pub fn own(device: &Device, result: twinops::Tensor) -> PyResult<Self> {
        // SAFETY: the memory is kept beside the view.
        let view = unsafe { alias(&result, result.dtype()) }?;
        let memory = Arc::new(Memory::Result(Some(result), device.clone()));
        Ok(Self { view, memory, device: device.clone(), writable: true })
    }

    /// What `op` makes on `device`, without the GIL.
    pub fn made(
        py: Python<'_>,
        device: &Device,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Self> {
        Self::own(device, device.run(py, op)?)
    }
}

#[pymethods]
impl Tensor {
    /// Consumes a capsule. A legacy one cannot say whether it may be written, so `mutable` does.
    #[staticmethod]
    fn borrow(capsule: &Bound<'_, PyCapsule>, device: &Device, mutable: bool) -> PyResult<Self> {
        let imported = dlpack::import(capsule, device)?;
        Ok(Self {
            view: imported.view,
            memory: Arc::new(Memory::Borrowed { _loan: imported.loan }),
            device: device.clone(),
            writable: imported.read_only.map_or(mutable, |read_only| !read_only),
        })
    }

    #[staticmethod]
    fn zeros(py: Python<'_>, device: &Device, dtype: &str, shape: Vec<usize>) -> PyResult<Self> {
        let dtype = dtype::named(dtype)?;
        Self::made(py, device, || twinops::Tensor::zeros(&device.inner, dtype, &shape))
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        dtype::name(self.view.dtype())
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.view.shape().to_vec()
    }

    #[getter]
    fn device(&self) -> Device {
        self.device.clone()
    }

    /// The same bits as another type of the same size.
    fn reinterpret(&self, dtype: &str) -> PyResult<Self> {
        let dtype = dtype::named(dtype)?;
        if dtype.size() != self.view.dtype().size() {
            return Err(PyValueError::new_err(format!("{dtype} is of another size")));
        }
        // SAFETY: the memory is kept beside the view, and the sizes are equal.
        let view = unsafe { alias(&self.view, dtype) }?;
        Ok(Self { view, memory: self.memory.clone(), device: self.device.clone(), ..*self })
    }

    fn to_device(&self, py: Python<'_>, device: &Device) -> PyResult<Self> {
        Self::made(py, device, || self.view.to_device(&device.inner))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.device.run(py, || self.view.to_bytes())
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (self.device.id.kind, self.device.id.ordinal)
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        const LEGACY_STREAM: usize = 1;
        if dl_device.is_some_and(|wanted| wanted != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err("a result is exported only on its own device"));
        }
        if matches!(*self.memory, Memory::Borrowed { .. }) || !self.view.is_contiguous() {
            return Err(PyBufferError::new_err("only results are exported"));
        }
        let copy = (copy == Some(true)).then(|| self.to_device(py, &self.device)).transpose()?;
        match (self.device.inner.is_cpu(), stream) {
            (true, None) | (_, Some(-1)) => {}
            (false, None) => self.device.precede(py, Some(LEGACY_STREAM))?,
            (false, Some(stream @ 1..)) => self.device.precede(py, Some(stream as usize))?,
            (_, Some(stream)) => {
                let device = &self.device.inner;
                return Err(PyValueError::new_err(format!("{stream} is no stream of {device}")));
            }
        }
        let (lent, flags) = copy.as_ref().map_or((self, 0), |copy| (copy, dlpack::IS_COPIED));
        let (owner, version) = (Box::new(lent.memory.clone()), max_version.unwrap_or_default().0);
        dlpack::export(py, &lent.view, self.device.id, owner, version, flags)
    }
}
