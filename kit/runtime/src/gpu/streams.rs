//! Work beyond a card's one stream: on further ones, on other libraries', and between cards.

use super::Gpu;
use crate::current::{Allocator, Current};
use crate::{Error, Result};
use std::ffi::c_void;
use std::sync::Arc;

impl Gpu {
    /// The same card, with a stream and a pool of its own.
    pub fn new_stream(&self) -> Result<Arc<Self>> {
        self.check_usable()?;
        let card = self.name.split(' ').next().unwrap_or_default();
        let name = format!("{card} (stream {})", self.graphs.next_stream());
        let mut gpu = Self::new(name, self.driver.sibling()?, self.pool.lock().is_enabled());
        gpu.graphs = self.graphs.clone();
        Ok(Arc::new(gpu))
    }

    /// Whether the two are one, or related by [`new_stream`](Self::new_stream).
    pub fn is_sibling(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.graphs, &other.graphs)
    }

    /// Has this thread queue its work on another library's stream, and take memory from it.
    ///
    /// # Safety
    /// The stream must be a live one of the card's context. The caller must order it with all other
    /// uses of the memory that `work` uses, and keep what the allocator gives for as long as it is
    /// used. `work` must free none of the pool's memory. If the stream is being captured, the
    /// graph must not outlive any memory or [`Watch`](super::Watch) that `work` uses.
    pub unsafe fn on_stream<T>(
        &self,
        stream: *mut c_void,
        allocator: &(dyn Allocator + 'static),
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        self.check_usable()?;
        let Some(others) = self.other_streams() else {
            let reason = format!("{} has no other library's streams", self.name);
            return Err(Error::InvalidArgument { op: "on_stream", reason });
        };
        // SAFETY: the caller's contract.
        let is_capturing = unsafe { others.is_capturing(stream) }?;
        let stream = stream.expose_provenance();
        Ok(Current::during(&*self.driver, stream, is_capturing, Some(allocator), work))
    }

    /// This thread's stream, if that is not the card's own.
    #[inline]
    pub fn current_stream(&self) -> Option<usize> {
        Current::of(&*self.driver).map(|current| current.stream)
    }

    #[inline]
    pub fn is_capturing(&self) -> bool {
        Current::of(&*self.driver).is_some_and(|current| current.is_capturing)
    }

    /// Refuses before the driver hears of it, which would end the capture.
    #[inline]
    pub fn check_not_capturing(&self, what: &'static str) -> Result<()> {
        if self.is_capturing() { Err(Error::NotCapturable { what }) } else { Ok(()) }
    }

    /// Queues a copy from another card or stream that skips the host, in the order of both streams.
    /// Says whether it could.
    ///
    /// # Safety
    /// As for [`upload`](Self::upload) here, and [`download`](Self::download) there.
    pub unsafe fn copy_from(
        &self,
        to: usize,
        source: &Self,
        from: usize,
        bytes: usize,
    ) -> Result<bool> {
        for gpu in [self, source] {
            gpu.check_usable()?;
            gpu.check_not_capturing("a copy between devices")?;
        }
        // SAFETY: the caller's contract.
        unsafe { self.driver.copy_from(to, &*source.driver, from, bytes) }
    }
}
