//! An array on loan from another library, or a result on its way to one.

use crate::device::Device;
use crate::dlpack::{self, Loan};
use crate::{Object, dtype, exception};
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::sync::Arc;
use twinops::unstable::Broadcast;
use twinops::{DType, Result, View};

#[pyclass(frozen, module = "twinops._native")]
#[derive(Clone)]
pub struct Tensor {
    /// Valid for as long as `memory` lives.
    view: View<'static>,
    memory: Arc<Memory>,
    pub device: Device,
    pub writable: bool,
}

enum Memory {
    Array {
        _array: Py<PyAny>,
    },
    Capsule {
        _loan: Loan,
    },
    /// No other library sees it.
    Temporary {
        _tensor: twinops::Tensor,
    },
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

    /// `view` is of the array's memory.
    pub fn in_array(
        view: View<'static>,
        array: &Object<'_>,
        device: Device,
        writable: bool,
    ) -> Self {
        Self {
            view,
            memory: Arc::new(Memory::Array { _array: array.clone().unbind() }),
            device,
            writable,
        }
    }

    /// Consumes a capsule. A legacy one cannot say whether it may be written, so `mutable` does.
    pub fn in_capsule(
        capsule: &Bound<'_, PyCapsule>,
        device: Device,
        mutable: bool,
    ) -> PyResult<Self> {
        let imported = dlpack::import(capsule, device)?;
        Ok(Self {
            view: imported.view,
            memory: Arc::new(Memory::Capsule { _loan: imported.loan }),
            device,
            writable: imported.read_only.map_or(mutable, |read_only| !read_only),
        })
    }

    pub fn result(device: Device, result: twinops::Tensor) -> PyResult<Self> {
        Self::owning(device, result, |result| Memory::Result(Some(result), device))
    }

    pub fn temporary(device: Device, tensor: twinops::Tensor) -> PyResult<Self> {
        Self::owning(device, tensor, |_tensor| Memory::Temporary { _tensor })
    }

    fn owning(
        device: Device,
        tensor: twinops::Tensor,
        keep: impl FnOnce(twinops::Tensor) -> Memory,
    ) -> PyResult<Self> {
        // SAFETY: the memory is kept beside the view.
        let view = unsafe { alias(&tensor, tensor.dtype()) }?;
        Ok(Self { view, memory: Arc::new(keep(tensor)), device, writable: true })
    }

    /// The same bits as another type of the same size.
    pub fn as_dtype(&self, dtype: DType) -> PyResult<Self> {
        if dtype.size() != self.view.dtype().size() {
            return Err(PyValueError::new_err(format!("{dtype} is of another size")));
        }
        // SAFETY: the memory is kept beside the view, and the sizes are equal.
        let view = unsafe { alias(&self.view, dtype) }?;
        Ok(Self { view, memory: self.memory.clone(), ..*self })
    }

    /// What `op` makes in the device's own stream, without the GIL.
    pub fn made(
        py: Python<'_>,
        device: Device,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Self> {
        Self::result(device, py.detach(op).map_err(exception)?)
    }
}

#[pymethods]
impl Tensor {
    #[staticmethod]
    fn zeros(py: Python<'_>, device: Device, dtype: &str, shape: Vec<usize>) -> PyResult<Self> {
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

    fn reinterpret(&self, dtype: &str) -> PyResult<Self> {
        self.as_dtype(dtype::named(dtype)?)
    }

    /// A contiguous copy in the type that its own and `dtype` promote to.
    fn widened(&self, py: Python<'_>, dtype: &str) -> PyResult<Self> {
        let dtype = dtype::named(dtype)?;
        Self::made(py, self.device, || {
            let other = twinops::Tensor::zeros(&Device::CPU.inner, dtype, &[])?;
            twinops::astype(
                &self.view,
                Broadcast::common_dtype(self.view().into(), (&other).into()),
            )
        })
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.view.to_bytes()).map_err(exception)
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
        if !matches!(*self.memory, Memory::Result(..)) || !self.view.is_contiguous() {
            return Err(PyBufferError::new_err("only results are exported"));
        }
        let contiguous = || Self::made(py, self.device, || self.view.to_contiguous());
        let copy = (copy == Some(true)).then(contiguous).transpose()?;
        let precede = |stream| py.detach(|| self.device.precede(Some(stream))).map_err(exception);
        match (self.device.inner.is_cpu(), stream) {
            (true, None) | (_, Some(-1)) => {}
            (false, None) => precede(LEGACY_STREAM)?,
            (false, Some(stream @ 1..)) => precede(stream as usize)?,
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
