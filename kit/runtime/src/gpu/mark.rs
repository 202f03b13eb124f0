//! A point in a stream, for other streams or the host to wait for.

use super::Gpu;
use crate::Result;
use crate::driver::{Event, Stream};
use std::sync::Arc;

/// Unlike its stream, which may be another library's, it cannot be destroyed or captured meanwhile.
pub struct Mark {
    gpu: Arc<Gpu>,
    event: Event,
}

impl Gpu {
    /// The present end of this thread's stream.
    pub fn mark(self: &Arc<Self>) -> Result<Mark> {
        self.check_usable()?;
        let mark = Mark { gpu: self.clone(), event: self.driver.create_event()? };
        mark.advance().map(|()| mark)
    }

    /// Holds back this thread's work from now on, until the mark has been passed.
    ///
    /// # Panics
    /// If the mark is of another card.
    pub fn follow(&self, mark: &Mark) -> Result<()> {
        assert!(self.is_sibling(&mark.gpu), "the mark is of another card");
        self.check_not_capturing("an order between streams")?;
        // SAFETY: the event is that of this driver or of a sibling.
        unsafe { self.driver.hold_until(Stream::Work, mark.event) }
    }
}

impl Mark {
    /// Moves it to the present end of this thread's stream.
    pub fn advance(&self) -> Result<()> {
        self.gpu.check_not_capturing("an order between streams")?;
        // SAFETY: the event is that driver's.
        unsafe { self.gpu.driver.record(Stream::Work, self.event) }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is that driver's.
        unsafe { self.gpu.driver.wait_for(self.event) }
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if self.gpu.check_usable().is_ok() {
            // SAFETY: the event is the mark's own.
            unsafe { self.gpu.driver.destroy_event(self.event) };
        }
    }
}
