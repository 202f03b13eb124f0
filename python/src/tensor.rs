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

/// It is small, as a call moves it many times.
#[pyclass(frozen, module = "twinops._native")]
#[derive(Clone)]
pub struct Tensor {
    memory: Arc<Memory>,
    pub device: Device,
    pub writable: bool,
}

/// Each view is valid for as long as what is kept beside it lives.
enum Memory {
    Array {
        view: View<'static>,
        _array: Py<PyAny>,
    },
    Capsule {
        view: View<'static>,
        _loan: Loan,
    },
    Reinterpreted {
        view: View<'static>,
        original: Arc<Memory>,
    },
    /// No other library sees it.
    Temporary(twinops::Tensor),
    /// `None` only while it is dropped.
    Result(Option<twinops::Tensor>, Device),
}

impl Memory {
    fn is_result(&self) -> bool {
        match self {
            Self::Reinterpreted { original, .. } => original.is_result(),
            _ => matches!(self, Self::Result(..)),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Self::Result(result, device) = self
            && *device != Device::CPU
            && let Some(result) = result.take()
        {
            device.take_back(result);
        }
    }
}

impl Tensor {
    pub fn view(&self) -> &twinops::Tensor {
        match &*self.memory {
            Memory::Array { view, .. }
            | Memory::Capsule { view, .. }
            | Memory::Reinterpreted { view, .. } => view,
            Memory::Temporary(tensor) => tensor,
            Memory::Result(result, _) => result.as_ref().expect("it is not being dropped"),
        }
    }

    /// `view` is of the array's memory.
    #[inline]
    pub fn in_array(
        view: View<'static>,
        array: &Object<'_>,
        device: Device,
        writable: bool,
    ) -> Self {
        let _array = array.clone().unbind();
        Self { memory: Arc::new(Memory::Array { view, _array }), device, writable }
    }

    /// Consumes a capsule. A legacy one cannot say whether it may be written, so `mutable` does.
    pub fn in_capsule(
        capsule: &Bound<'_, PyCapsule>,
        device: Device,
        mutable: bool,
    ) -> PyResult<Self> {
        let imported = dlpack::import(capsule, device)?;
        Ok(Self {
            memory: Arc::new(Memory::Capsule { view: imported.view, _loan: imported.loan }),
            device,
            writable: imported.read_only.map_or(mutable, |read_only| !read_only),
        })
    }

    #[inline]
    pub fn result(device: Device, result: twinops::Tensor) -> Self {
        Self { memory: Arc::new(Memory::Result(Some(result), device)), device, writable: true }
    }

    pub fn temporary(device: Device, tensor: twinops::Tensor) -> Self {
        Self { memory: Arc::new(Memory::Temporary(tensor)), device, writable: true }
    }

    /// The same bits as another type of the same size.
    pub fn as_dtype(&self, dtype: DType) -> PyResult<Self> {
        let own = self.view();
        if dtype.size() != own.dtype().size() {
            return Err(PyValueError::new_err(format!("{dtype} is of another size")));
        }
        // SAFETY: the memory is kept beside the view, and the sizes are equal.
        let view = unsafe {
            View::from_raw_parts(own.device(), own.as_ptr(), dtype, own.shape(), own.strides())
        };
        let (view, original) = (view.map_err(exception)?, self.memory.clone());
        Ok(Self { memory: Arc::new(Memory::Reinterpreted { view, original }), ..*self })
    }

    /// What `op` makes in the device's own stream, without the GIL.
    pub fn made(
        py: Python<'_>,
        device: Device,
        op: impl FnOnce() -> Result<twinops::Tensor> + Send,
    ) -> PyResult<Self> {
        Ok(Self::result(device, py.detach(op).map_err(exception)?))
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
        dtype::name(self.view().dtype())
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.view().shape().to_vec()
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
                self.view(),
                Broadcast::common_dtype(self.view().into(), (&other).into()),
            )
        })
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.view().to_bytes()).map_err(exception)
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
        if !self.memory.is_result() || !self.view().is_contiguous() {
            return Err(PyBufferError::new_err("only results are exported"));
        }
        let contiguous = || Self::made(py, self.device, || self.view().to_contiguous());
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
        dlpack::export(py, lent.view(), self.device.id, owner, version, flags)
    }
}
