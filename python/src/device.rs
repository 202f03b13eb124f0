//! A device, and the order of its work among other libraries' streams.

use crate::{dlpack, exception};
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};
use twinops::Result;

#[pyclass(frozen, module = "twinops._native")]
#[derive(Clone)]
pub struct Device {
    pub inner: twinops::Device,
    pub id: dlpack::Device,
    /// Results that their consumers have let go of, but may still have work queued on.
    returned: Arc<Mutex<Vec<twinops::Tensor>>>,
}

impl Device {
    /// Runs `work` without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| self.reclaim().and_then(|()| work())).map_err(exception)
    }

    /// Takes a result back from another library. That may happen on any thread and at any time, in
    /// a stream's callback or a forked child too, so the driver is left alone until the next call.
    pub fn take_back(&self, result: twinops::Tensor) {
        if !self.inner.is_cpu() {
            self.returned.lock().unwrap_or_else(PoisonError::into_inner).push(result);
        }
    }

    /// Lets the pool reuse returned results, once all that is queued on the card has run. DLPack
    /// does not say on which streams a consumer has used them.
    fn reclaim(&self) -> Result<()> {
        if self.inner.is_cpu() {
            return Ok(());
        }
        let returned =
            std::mem::take(&mut *self.returned.lock().unwrap_or_else(PoisonError::into_inner));
        if returned.is_empty() {
            return Ok(());
        }
        self.inner.follow_all_streams().inspect_err(|_| {
            returned.into_iter().for_each(|result| self.take_back(result));
        })
    }
}

#[pymethods]
impl Device {
    /// The GPU with this ordinal, or the CPU.
    #[new]
    fn new(py: Python<'_>, ordinal: Option<u16>) -> PyResult<Self> {
        let (inner, id) = match ordinal {
            None => (twinops::Device::cpu(), dlpack::Device::CPU),
            Some(ordinal) => (
                py.detach(|| twinops::Device::cuda(ordinal.into())).map_err(exception)?,
                dlpack::Device::cuda(ordinal.into()),
            ),
        };
        Ok(Self { inner, id, returned: Arc::default() })
    }

    #[staticmethod]
    fn count_gpus(py: Python<'_>) -> usize {
        py.detach(twinops::Device::gpus).map_or(0, |gpus| gpus.len())
    }

    #[getter]
    fn name(&self) -> String {
        self.inner.to_string()
    }

    #[getter]
    fn stream(&self) -> Option<usize> {
        self.inner.cuda_stream().map(|stream| stream.expose_provenance())
    }

    /// Has a stream of this card, or all of them, wait for the work queued so far.
    pub fn precede(&self, py: Python<'_>, stream: Option<usize>) -> PyResult<()> {
        let ordered = py.detach(|| match stream.map(std::ptr::with_exposed_provenance_mut) {
            // SAFETY: under DLPack, the number stands for a live stream of this card.
            Some(stream) => unsafe { self.inner.precede_stream(stream) },
            None => self.inner.precede_all_streams(),
        });
        ordered.map_err(exception)
    }

    fn release_memory(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, || {
            self.inner.release_memory();
            Ok(())
        })
    }
}
