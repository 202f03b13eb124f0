//! What a thread must set before it calls the driver, and put back afterwards.

use crate::Result;
use crate::cuda::During;
use cust::context::Context;
use cust::sys::{self, CUstreamCaptureMode};
use std::ptr::null_mut;

/// Makes a context current on this thread, and gives the thread its own back afterwards: other
/// libraries take their choice of card from it.
pub struct Bound {
    /// Null if the thread had none.
    previous: sys::CUcontext,
    changed: bool,
}

impl Bound {
    /// For a caller that binds a context itself.
    #[inline]
    pub fn remember() -> Result<Self> {
        let mut previous = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { sys::cuCtxGetCurrent(&mut previous) }.during("reading the current context")?;
        Ok(Self { previous, changed: true })
    }

    #[inline]
    pub fn to(context: &Context) -> Result<Self> {
        let mut bound = Self::remember()?;
        bound.changed = bound.previous != context.as_raw();
        if bound.changed {
            // SAFETY: the context is retained.
            unsafe { sys::cuCtxSetCurrent(context.as_raw()) }.during("binding the context")?;
        }
        Ok(bound)
    }
}

impl Drop for Bound {
    #[inline]
    fn drop(&mut self) {
        if self.changed {
            // SAFETY: it was this thread's context a moment ago.
            unsafe { sys::cuCtxSetCurrent(self.previous) };
        }
    }
}

/// Lets this thread allocate, free and wait while some stream is being captured. By default the
/// driver refuses that, and ends the capture, in whichever thread it is.
pub struct Relaxed(CUstreamCaptureMode);

impl Relaxed {
    #[inline]
    pub fn new() -> Self {
        let mut relaxed = Self(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        relaxed.exchange();
        relaxed
    }

    #[inline]
    fn exchange(&mut self) {
        // SAFETY: the pointer is to a mode, and the driver leaves a mode there.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}

impl Drop for Relaxed {
    #[inline]
    fn drop(&mut self) {
        self.exchange();
    }
}
