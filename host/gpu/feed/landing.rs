//! The device buffers that chunks land in. They are kept between calls, so one batch's last chunk is
//! still being counted while the next batch's first arrives.

use super::plan;
use super::ring::{Slot, made};
use crate::gpu::Gpu;
use crate::gpu::driver::{Event, Lane};
use crate::{Error, Result};

/// Its parts are made on first use.
#[derive(Default)]
pub(super) struct Landing {
    capacity: usize,
    /// It is not the pool's, whose buffers are free only in the work lane's order.
    address: Option<usize>,
    /// Follows the last copy into it.
    written: Option<Event>,
    /// Follows the last kernel that reads it.
    read: Option<Event>,
}

impl Slot for Landing {
    const DEPTH: usize = plan::LANDINGS;
    const SPARE: usize = plan::LANDINGS;

    fn free(self, gpu: &Gpu) {
        // SAFETY: it owned its parts, and freeing memory waits for both lanes.
        unsafe {
            self.address.into_iter().for_each(|address| gpu.free(address));
            self.written.into_iter().chain(self.read).for_each(|event| gpu.destroy_event(event));
        }
    }
}

impl Landing {
    /// The address of room for that many bytes.
    fn reserve(&mut self, gpu: &Gpu, bytes: usize) -> Result<usize> {
        if self.capacity < bytes {
            let capacity = plan::landing_bytes(&gpu.limits, bytes);
            std::mem::replace(self, Self { capacity, ..Self::default() }).free(gpu);
        }
        made(&mut self.address, || gpu.allocate_or_make_room(self.capacity))
    }
    /// Has `copy` queue the bytes in a lane, behind the kernels that read the last chunk and ahead of
    /// any that are queued afterwards.
    fn fill(
        &mut self,
        gpu: &Gpu,
        bytes: usize,
        copy: impl FnOnce(Lane, usize) -> Result<()>,
    ) -> Result<(usize, Event)> {
        let address = self.reserve(gpu, bytes)?;
        let written = made(&mut self.written, || gpu.create_event())?;
        let read = made(&mut self.read, || gpu.create_event())?;
        gpu.reuse(address, bytes);
        if !plan::overlaps(&gpu.limits, bytes) {
            return copy(Lane::Work, address).map(|()| (address, read));
        }
        // SAFETY: the events are this landing's.
        unsafe {
            gpu.hold_until(Lane::Copies, read)?;
            copy(Lane::Copies, address)?;
            gpu.record(Lane::Copies, written)?;
            gpu.hold_until(Lane::Work, written)?;
        }
        Ok((address, read))
    }
}

/// The largest chunk, for a batch of that many bytes, that the device has room for.
pub(super) fn affordable_chunk(gpu: &Gpu, batch_bytes: usize) -> Result<usize> {
    gpu.check_usable()?;
    let (mut chunk, least) = (plan::chunk_bytes(&gpu.limits), plan::piece_bytes(&gpu.limits));
    while chunk.min(batch_bytes) > least {
        let bytes = chunk.min(batch_bytes);
        let reserve =
            |_| gpu.rings.landings.with(gpu, |landing| landing.reserve(gpu, bytes).map(drop));
        match (0..plan::LANDINGS).try_for_each(reserve) {
            Err(Error::OutOfMemory { .. }) => chunk = (chunk / plan::SHRINKING).max(least),
            reserved => return reserved.map(|()| chunk),
        }
    }
    Ok(chunk)
}

/// Gives the address of `bytes` on the device first to `copy`, which is to queue their writing in
/// the lane, and then to `consume`, which is to queue the work that reads them.
pub(super) fn land(
    gpu: &Gpu,
    bytes: usize,
    copy: impl FnOnce(Lane, usize) -> Result<()>,
    consume: impl FnOnce(usize) -> Result<()>,
) -> Result<()> {
    gpu.check_usable()?;
    gpu.rings.landings.with(gpu, |landing| {
        let (address, read) = landing.fill(gpu, bytes, copy)?;
        let consumed = consume(address);
        // SAFETY: the event is the landing's.
        unsafe { gpu.record(Lane::Work, read) }?;
        // One sample may be larger than a chunk.
        if landing.capacity > plan::chunk_bytes(&gpu.limits) {
            std::mem::take(landing).free(gpu);
        }
        Ok(consumed)
    })?
}
