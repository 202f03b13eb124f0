//! The devices, each opened once, and the results that other libraries have given back to them.

use crate::{dlpack, exception};
use parking_lot::Mutex;
use pyo3::prelude::*;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::Arc;
use twinops::Result;
use twinops::unstable::{self, Allocator, Gpu};

#[pyclass(frozen, from_py_object, module = "twinops._native")]
#[derive(Clone, Copy)]
pub struct Device(&'static Opened);

pub struct Opened {
    pub inner: twinops::Device,
    pub id: dlpack::Device,
    /// Results that their consumers have let go of, but may still have work queued on.
    returned: Mutex<Vec<twinops::Tensor>>,
}

static CPU: Opened = Opened::new(twinops::Device::cpu(), dlpack::Device::CPU);
/// Locked only with the GIL, and never across a call of Python's, so no fork can find it held.
static GPUS: Mutex<Vec<Device>> = Mutex::new(Vec::new());

impl Opened {
    const fn new(inner: twinops::Device, id: dlpack::Device) -> Self {
        Self { inner, id, returned: Mutex::new(Vec::new()) }
    }
}

impl Deref for Device {
    type Target = Opened;

    fn deref(&self) -> &Opened {
        self.0
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// One number for a stream of each thread.
pub const PER_THREAD_STREAM: usize = 2;

/// A `CUstream` as DLPack and the libraries give it.
pub fn raw_stream(number: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(number)
}

struct NoMemory;

impl Allocator for NoMemory {
    fn allocate(&self, _: twinops::DType, _: &[usize]) -> Option<usize> {
        None
    }
}

impl Device {
    pub const CPU: Self = Self(&CPU);

    pub fn if_open(_gil: Python<'_>, id: dlpack::Device) -> Option<Self> {
        if id == CPU.id {
            Some(Self::CPU)
        } else {
            GPUS.lock().iter().copied().find(|gpu| gpu.id == id)
        }
    }

    pub fn cuda(py: Python<'_>, ordinal: i32) -> PyResult<Self> {
        let id = dlpack::Device::cuda(ordinal);
        if let Some(gpu) = Self::if_open(py, id) {
            return Ok(gpu);
        }
        let inner = py.detach(|| twinops::Device::cuda(ordinal as usize)).map_err(exception)?;
        // Another thread may have been quicker.
        Ok(Self::if_open(py, id).unwrap_or_else(|| {
            *GPUS.lock().push_mut(Self(Box::leak(Box::new(Opened::new(inner, id)))))
        }))
    }

    pub fn open_gpus(_gil: Python<'_>) -> Vec<Self> {
        GPUS.lock().clone()
    }

    pub fn gpu(self) -> Option<&'static Arc<Gpu>> {
        unstable::gpu(&self.0.inner)
    }

    pub fn own_stream(self) -> Option<usize> {
        self.inner.cuda_stream().map(|stream| stream.expose_provenance())
    }

    pub fn is_capturing(self, stream: usize) -> Result<bool> {
        self.gpu().map_or(Ok(false), |gpu| Self::ask(gpu, stream, Gpu::is_capturing))
    }

    pub fn wait_for(self, stream: usize) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| Ok(Self::ask(gpu, stream, Gpu::wait)??))
    }

    /// Asks something about a stream that a library has called its current one on this card.
    fn ask<T>(gpu: &Gpu, stream: usize, question: impl FnOnce(&Gpu) -> T) -> Result<T> {
        // SAFETY: the stream is current, and so alive. A question queues no work on any memory.
        Ok(unsafe { gpu.on_stream(raw_stream(stream), &NoMemory, || question(gpu)) }?)
    }

    /// Has a stream of this card, or all of them, wait for the work that this thread has queued.
    pub fn precede(self, stream: Option<usize>) -> Result<()> {
        match stream {
            // SAFETY: under DLPack, the number stands for a live stream of this card.
            Some(stream) => unsafe { self.inner.precede_stream(raw_stream(stream)) },
            None => self.inner.precede_all_streams(),
        }
    }

    /// Takes a result back from another library. That may happen on any thread and at any time, in
    /// a stream's callback or a forked child too, so the driver is left alone until the next call.
    pub fn take_back(self, result: twinops::Tensor) {
        match self.gpu().map(|gpu| gpu.check_usable()) {
            Some(Ok(())) => self.returned.lock().push(result),
            _ => drop(result),
        }
    }

    /// Lets the pool reuse returned results, once all that is queued on the card has run. DLPack
    /// does not say on which streams a consumer has used them.
    pub fn reclaim(self) -> Result<()> {
        let Some(gpu) = self.gpu() else { return Ok(()) };
        gpu.check_usable()?;
        let returned = std::mem::take(&mut *self.returned.lock());
        if returned.is_empty() {
            return Ok(());
        }
        self.inner.follow_all_streams().inspect_err(|_| self.returned.lock().extend(returned))
    }
}

#[pymethods]
impl Device {
    /// The GPU with this ordinal, or the CPU.
    #[new]
    fn new(py: Python<'_>, ordinal: Option<u16>) -> PyResult<Self> {
        ordinal.map_or(Ok(Self::CPU), |ordinal| Self::cuda(py, ordinal.into()))
    }

    #[staticmethod]
    fn count_gpus(py: Python<'_>) -> usize {
        py.detach(twinops::Device::gpus).map_or(0, |gpus| gpus.len())
    }

    #[getter]
    fn name(&self) -> String {
        self.inner.to_string()
    }
}

#[pyfunction]
pub fn release_memory(py: Python<'_>) -> PyResult<()> {
    let release = |gpu: Device| match gpu.reclaim() {
        // A forked child has nothing to release.
        Err(twinops::Error::NoDevice { .. }) => Ok(()),
        reclaimed => reclaimed.map(|()| gpu.inner.release_memory()),
    };
    let gpus = Device::open_gpus(py);
    py.detach(|| gpus.into_iter().try_for_each(release)).map_err(exception)
}
