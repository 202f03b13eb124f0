//! Copies between cards, and between the streams of one.

use super::Card;
use crate::Result;
use crate::cuda::During;
use crate::driver::{Driver, Stream};
use cust::sys;

impl Card {
    /// # Safety
    /// As for [`Driver::copy_from`].
    pub(super) unsafe fn copy_from_peer(
        &self,
        to: usize,
        source: &Self,
        from: usize,
        bytes: usize,
    ) -> Result<()> {
        self.follow(source)?;
        let _bound = self.bind_to_wait()?;
        self.reach(source);
        let [here, there] = [self, source].map(|card| card.context.as_raw());
        // SAFETY: the caller's contract, and both contexts are retained.
        unsafe {
            sys::cuMemcpyPeerAsync(to as u64, here, from as u64, there, bytes, self.stream())
        }
        .during("copying between devices")?;
        // Without that order the source could be reused too soon, so the host must wait instead.
        source.follow(self).or_else(|_| self.wait())
    }

    fn follow(&self, other: &Self) -> Result<()> {
        // SAFETY: the event is recorded in its own context, and a stream of any may wait for it.
        other.with_event(|event| unsafe {
            other.record(Stream::Work, event)?;
            self.hold_until(Stream::Work, event)
        })
    }

    /// Opens the direct path between the cards. Where there is none, or no more may be opened, the
    /// driver copies through the host. This card's context must be bound.
    fn reach(&self, other: &Self) {
        let mut is_possible = 0;
        // SAFETY: the pointer is to a local, and the context is retained.
        unsafe {
            sys::cuDeviceCanAccessPeer(
                &mut is_possible,
                self.device.as_raw(),
                other.device.as_raw(),
            );
            if is_possible != 0 {
                sys::cuCtxEnablePeerAccess(other.context.as_raw(), 0);
            }
        }
    }
}
