//! The pinned buffers that host data passes through. They are kept between calls, so one batch's
//! last chunks are still being copied while the next batch's first is filled.

use super::plan;
use crate::gpu::Gpu;
use crate::gpu::driver::{Event, Lane};
use crate::{Error, Result};
use std::collections::VecDeque;

/// The slots that no thread holds, from the least recently used.
pub(in crate::gpu) type Ring = VecDeque<Slot>;

/// Its parts are made on first use.
#[derive(Default)]
pub(in crate::gpu) struct Slot {
    capacity: usize,
    pinned: Option<usize>,
    /// Device memory. It is not the pool's, whose buffers are free only in the work lane's order.
    landing: Option<usize>,
    /// Follows the last copy from `pinned`.
    sent: Option<Event>,
    /// Follows the last kernel that reads `landing`.
    read: Option<Event>,
}

fn made<T: Copy>(part: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    Ok(*part.insert(part.map_or_else(make, Ok)?))
}

/// One chunk's use of a slot. If it is dropped unfinished, the slot's events cannot be trusted, so
/// the slot is freed.
pub(super) struct Lease<'a> {
    gpu: &'a Gpu,
    slot: Slot,
    bytes: usize,
    /// Pinned memory of `bytes` bytes, which no copy is reading.
    pub address: usize,
    sent: Event,
}

impl<'a> Lease<'a> {
    /// Waits, if the device is a whole ring behind.
    pub fn new(gpu: &'a Gpu, bytes: usize) -> Result<Self> {
        gpu.check_usable()?;
        let oldest = {
            let mut ring = gpu.ring.lock();
            if ring.len() >= plan::RING_DEPTH { ring.pop_front() } else { None }
        };
        let mut slot = oldest.unwrap_or_default();
        if slot.capacity < bytes {
            let larger = Slot { capacity: plan::slot_bytes(&gpu.limits, bytes), ..Slot::default() };
            gpu.free_slot(std::mem::replace(&mut slot, larger));
        }
        let mut lease = Self { gpu, slot, bytes, address: 0, sent: Event(0) };
        let capacity = lease.slot.capacity;
        lease.address = made(&mut lease.slot.pinned, || {
            tracing::debug!(target: "twinops::allocate", bytes = capacity, pinned = true);
            let device = format!("the host, in pinned memory for {}", gpu.name);
            gpu.allocate_pinned(capacity)?.ok_or(Error::out_of_memory(device, capacity))
        })?;
        lease.sent = made(&mut lease.slot.sent, || gpu.create_event())?;
        // SAFETY: the event is the slot's.
        unsafe { gpu.wait_for(lease.sent) }?;
        Ok(lease)
    }

    /// Queues a copy of the pinned bytes as ordinary work.
    ///
    /// # Safety
    /// As for the driver's `upload`.
    pub unsafe fn send_to(self, target: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.send(Lane::Work, target) }?;
        self.finish();
        Ok(())
    }

    /// Queues a copy of the pinned bytes beside the kernels, and has `consume` queue the work that
    /// reads them at the device address that it is given.
    pub fn deliver(mut self, consume: impl FnOnce(usize) -> Result<()>) -> Result<()> {
        let (gpu, capacity) = (self.gpu, self.slot.capacity);
        let landing = made(&mut self.slot.landing, || gpu.allocate_or_make_room(capacity))?;
        let read = made(&mut self.slot.read, || gpu.create_event())?;
        gpu.reuse(landing, self.bytes);
        // SAFETY: the memory and events are the slot's. In either lane the copy follows the kernels
        // that read the last chunk, and precedes those that read this one.
        unsafe {
            if plan::overlaps(&gpu.limits, self.bytes) {
                gpu.hold_until(Lane::Copies, read)?;
                self.send(Lane::Copies, landing)?;
                gpu.hold_until(Lane::Work, self.sent)?;
            } else {
                self.send(Lane::Work, landing)?;
            }
        }
        let consumed = consume(landing);
        // SAFETY: the event is the slot's.
        unsafe { gpu.record(Lane::Work, read) }?;
        self.finish();
        consumed
    }

    /// # Safety
    /// `target` must have room for the bytes, and be free for writing in the lane's order.
    unsafe fn send(&self, lane: Lane, target: usize) -> Result<()> {
        // SAFETY: the caller's contract. The next lease waits for the event before it writes.
        unsafe {
            self.gpu.upload_pinned(lane, target, self.address, self.bytes)?;
            self.gpu.record(lane, self.sent)
        }
    }

    fn finish(mut self) {
        let mut ring = self.gpu.ring.lock();
        let is_ordinary = self.slot.capacity <= plan::chunk_bytes(&self.gpu.limits);
        if is_ordinary && ring.len() < plan::MOST_IDLE_SLOTS {
            ring.push_back(std::mem::take(&mut self.slot));
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.gpu.free_slot(std::mem::take(&mut self.slot));
    }
}

impl Gpu {
    pub(in crate::gpu) fn release_ring(&self) {
        let idle = std::mem::take(&mut *self.ring.lock());
        idle.into_iter().for_each(|slot| self.free_slot(slot));
    }

    fn free_slot(&self, slot: Slot) {
        // SAFETY: the slot owned its parts, and freeing memory waits for both lanes.
        unsafe {
            slot.pinned.into_iter().for_each(|address| self.free_pinned(address));
            slot.landing.into_iter().for_each(|address| self.free(address));
            slot.sent.into_iter().chain(slot.read).for_each(|event| self.destroy_event(event));
        }
    }
}
