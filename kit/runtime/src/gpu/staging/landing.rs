//! The device buffers that chunks land in. They are kept between calls, so one batch's last chunk is
//! still being counted while the next batch's first arrives.

use super::ring::{Slot, made};
use super::sizes;
use crate::driver::{Event, Stream};
use crate::gpu::Gpu;
use crate::{Error, Result};

/// Its parts are made on first use.
#[derive(Default)]
pub(super) struct Landing {
    capacity: usize,
    /// It is not the pool's, whose buffers are free only in the work stream's order.
    address: Option<usize>,
    /// Follows the last copy into it.
    written: Option<Event>,
    /// Follows the last kernel that reads it.
    read: Option<Event>,
}

impl Slot for Landing {
    const DEPTH: usize = sizes::LANDINGS;
    const SPARE: usize = sizes::LANDINGS;

    fn free(self, gpu: &Gpu) {
        // SAFETY: it owned its parts, and freeing memory waits for both streams.
        unsafe {
            self.address.into_iter().for_each(|address| gpu.driver.free(address));
            self.written
                .into_iter()
                .chain(self.read)
                .for_each(|event| gpu.driver.destroy_event(event));
        }
    }
}

impl Landing {
    /// The address of room for that many bytes.
    fn reserve(&mut self, gpu: &Gpu, bytes: usize) -> Result<usize> {
        if self.capacity < bytes {
            let capacity = sizes::landing_bytes(&gpu.limits, bytes);
            std::mem::replace(self, Self { capacity, ..Self::default() }).free(gpu);
        }
        made(&mut self.address, || gpu.allocate_or_make_room(self.capacity))
    }

    /// Has `copy` queue the bytes in a stream, behind the kernels that read the last chunk and ahead of
    /// any that are queued afterwards.
    fn fill(
        &mut self,
        gpu: &Gpu,
        bytes: usize,
        copy: impl FnOnce(Stream, usize) -> Result<()>,
    ) -> Result<(usize, Event)> {
        let address = self.reserve(gpu, bytes)?;
        let written = made(&mut self.written, || gpu.driver.create_event())?;
        let read = made(&mut self.read, || gpu.driver.create_event())?;
        gpu.driver.reuse(address, bytes);
        if !sizes::overlaps(&gpu.limits, bytes) {
            return copy(Stream::Work, address).map(|()| (address, read));
        }
        // SAFETY: the events are this landing's.
        unsafe {
            gpu.driver.hold_until(Stream::Copies, read)?;
            copy(Stream::Copies, address)?;
            gpu.driver.record(Stream::Copies, written)?;
            gpu.driver.hold_until(Stream::Work, written)?;
        }
        Ok((address, read))
    }
}

/// The largest chunk, for a batch of that many bytes, that the device has room for. The card must
/// be [usable](Gpu::check_usable).
pub fn affordable_chunk(gpu: &Gpu, batch_bytes: usize) -> Result<usize> {
    let (mut chunk, least) = (sizes::chunk_bytes(&gpu.limits), sizes::piece_bytes(&gpu.limits));
    while chunk.min(batch_bytes) > least {
        let bytes = chunk.min(batch_bytes);
        let reserve =
            |_| gpu.rings.landings.with(gpu, |landing| landing.reserve(gpu, bytes).map(drop));
        match (0..sizes::LANDINGS).try_for_each(reserve) {
            Err(Error::OutOfMemory { .. }) => chunk = (chunk / sizes::SHRINKING).max(least),
            reserved => return reserved.map(|()| chunk),
        }
    }
    Ok(chunk)
}

/// Gives the address of `bytes` on the device first to `copy`, which is to queue their writing in
/// the stream, and then to `consume`, which is to queue the work that reads them. The card must be
/// [usable](Gpu::check_usable).
pub fn land<R>(
    gpu: &Gpu,
    bytes: usize,
    copy: impl FnOnce(Stream, usize) -> Result<()>,
    consume: impl FnOnce(usize) -> R,
) -> Result<R> {
    gpu.rings.landings.with(gpu, |landing| {
        let (address, read) = landing.fill(gpu, bytes, copy)?;
        let consumed = consume(address);
        // SAFETY: the event is the landing's.
        unsafe { gpu.driver.record(Stream::Work, read) }?;
        // One sample may be larger than a chunk.
        if landing.capacity > sizes::chunk_bytes(&gpu.limits) {
            std::mem::take(landing).free(gpu);
        }
        Ok(consumed)
    })
}
