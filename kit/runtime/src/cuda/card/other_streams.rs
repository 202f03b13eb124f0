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

const ORDERING: &str = "ordering streams";

fn is_lacking(status: CUresult) -> bool {
    let lacks = [forward::CALL_REQUIRES_NEWER_DRIVER, CUresult::CUDA_ERROR_NOT_SUPPORTED as i32];
    status != CUresult::CUDA_SUCCESS && lacks.contains(&forward::last_failure())
}

impl Card {
    fn with_event(&self, order: impl FnOnce(Event) -> Result<()>) -> Result<()> {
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
        self.stream().cast()
    }

    unsafe fn precede(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the event is this card's, and by the caller's contract so is the stream.
        self.with_event(|event| unsafe {
            self.record(Stream::Work, event)?;
            sys::cuStreamWaitEvent(stream.cast(), handle(event.0), 0).during(ORDERING)
        })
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
