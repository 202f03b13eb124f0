//! The pinned buffers that host data passes through. Each thread fills a small one and sends it at
//! once, so the card reads it from the cache and the data crosses the memory bus only once.

use super::ring::{Slot, made};
use super::sizes;
use crate::driver::{Event, Stream};
use crate::gpu::Gpu;
use crate::{Error, Result};

/// A buffer of one piece. Its parts are made on first use.
#[derive(Default)]
pub(super) struct Pinned {
    address: Option<usize>,
    /// Follows the last copy from it.
    sent: Option<Event>,
}

impl Slot for Pinned {
    const DEPTH: usize = sizes::PIECES_AHEAD;
    const SPARE: usize = 2 * sizes::SENDERS;

    fn free(self, gpu: &Gpu) {
        // SAFETY: it owned its parts, and freeing memory waits for both streams.
        unsafe {
            self.address.into_iter().for_each(|address| gpu.driver.free_pinned(address));
            self.sent.into_iter().for_each(|event| gpu.driver.destroy_event(event));
        }
    }
}

impl Pinned {
    /// # Safety
    /// As for [`Sender::send`].
    unsafe fn send(
        &mut self,
        gpu: &Gpu,
        stream: Stream,
        target: usize,
        bytes: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        let capacity = sizes::piece_bytes(&gpu.limits);
        let address = made(&mut self.address, || {
            tracing::debug!(target: "twinops::allocate", bytes = capacity, pinned = true);
            let device = format!("the host, in pinned memory for {}", gpu.name);
            gpu.driver.allocate_pinned(capacity)?.ok_or(Error::out_of_memory(device, capacity))
        })?;
        let sent = made(&mut self.sent, || gpu.driver.create_event())?;
        // SAFETY: the caller's contract. The memory and the event are this buffer's, and it is written
        // only once its last copy has passed.
        unsafe {
            gpu.driver.wait_for(sent)?;
            gpu.driver.will_write_pinned(address, bytes)?;
            fill(std::slice::from_raw_parts_mut(
                std::ptr::with_exposed_provenance_mut(address),
                bytes,
            ));
            gpu.driver.upload_pinned(stream, target, address, bytes)?;
            gpu.driver.record(stream, sent)
        }
    }
}

/// One thread's two buffers. It fills them in turn, and they stay in its core's cache.
pub struct Sender<'a> {
    gpu: &'a Gpu,
    buffers: [&'a mut Pinned; 2],
}

impl Sender<'_> {
    /// Queues a copy of the `bytes` that `fill` writes. Waits only if the stream is more pieces
    /// behind than there are buffers.
    ///
    /// # Safety
    /// The bytes must fit a [piece](sizes::piece_bytes), and the target be on the device and free for
    /// writing in the stream's order.
    pub unsafe fn send(
        &mut self,
        stream: Stream,
        target: usize,
        bytes: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.buffers[0].send(self.gpu, stream, target, bytes, fill) }?;
        self.buffers.swap(0, 1);
        Ok(())
    }
}

/// Lends this thread a sender. The card must be [usable](Gpu::check_usable).
pub fn with_sender(gpu: &Gpu, work: impl FnOnce(Sender<'_>) -> Result<()>) -> Result<()> {
    let ring = &gpu.rings.pinned;
    ring.with(gpu, |first| ring.with(gpu, |second| work(Sender { gpu, buffers: [first, second] })))
}
