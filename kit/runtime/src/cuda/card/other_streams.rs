//! Ordering a card's work among other libraries' streams.

use super::{Card, handle};
use crate::Result;
use crate::cuda::{During, forward};
use crate::driver::{Driver, Event, OtherStreams, Stream};
use cust::sys::{self, CUcontext, CUevent, CUresult};
use std::ffi::c_void;

// These came with CUDA 12.5, after cust. `forward` defines them.
unsafe extern "C" {
    fn cuCtxRecordEvent(context: CUcontext, event: CUevent) -> CUresult;
    fn cuCtxWaitEvent(context: CUcontext, event: CUevent) -> CUresult;
}

const LEGACY_STREAM: usize = 1;
const ORDERING: &str = "ordering streams";

fn is_lacking(status: CUresult) -> bool {
    let lacks = [forward::CALL_REQUIRES_NEWER_DRIVER, CUresult::CUDA_ERROR_NOT_SUPPORTED as i32];
    status != CUresult::CUDA_SUCCESS && lacks.contains(&forward::last_failure())
}

impl Card {
    pub(super) fn with_event(&self, order: impl FnOnce(Event) -> Result<()>) -> Result<()> {
        let _bound = self.bind()?;
        let event = self.create_event()?;
        let result = order(event);
        // SAFETY: the event is this card's, and waits that are queued outlast it.
        unsafe { self.destroy_event(event) };
        result
    }
}

impl OtherStreams for Card {
    fn work_stream(&self) -> *mut c_void {
        handle(self.stream)
    }

    unsafe fn precede(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the event is this card's, and by the caller's contract so is the stream.
        self.with_event(|event| unsafe {
            self.record(Stream::Work, event)?;
            sys::cuStreamWaitEvent(stream.cast(), handle(event.0), 0).during(ORDERING)
        })
    }

    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool> {
        // The legacy stream cannot be captured, and to ask is an error while another one is.
        if stream.addr() <= LEGACY_STREAM {
            return Ok(false);
        }
        let _bound = self.bind()?;
        let none = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = none;
        // SAFETY: the caller's contract, and the pointer is to a local.
        unsafe { sys::cuStreamIsCapturing(stream.cast(), &mut status) }.during(ORDERING)?;
        Ok(status != none)
    }

    fn precede_all(&self) -> Result<()> {
        // SAFETY: the event is this card's, and the context is retained.
        self.with_event(|event| unsafe {
            self.record(Stream::Work, event)?;
            match cuCtxWaitEvent(self.context.as_raw(), handle(event.0)) {
                status if is_lacking(status) => self.wait(),
                status => status.during(ORDERING),
            }
        })
    }

    fn follow_all(&self) -> Result<()> {
        // SAFETY: the event is this card's, and the context is retained and bound.
        self.with_event(|event| unsafe {
            match cuCtxRecordEvent(self.context.as_raw(), handle(event.0)) {
                status if is_lacking(status) => sys::cuCtxSynchronize().during(ORDERING),
                status => {
                    status.during(ORDERING).and_then(|()| self.hold_until(Stream::Work, event))
                }
            }
        })
    }
}
