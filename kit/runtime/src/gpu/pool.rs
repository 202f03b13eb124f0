//! Device memory, kept for reuse because the driver's allocator is slow and waits for the card.
//!
//! A buffer returns to the pool while its work may still be queued. That is sound because all work
//! is on one stream: whatever uses the memory next is queued behind it.

use super::graph::Epoch;
use super::{Gpu, global};
use crate::current::{Current, on_own_streams};
use crate::{Error, Limits, Result};
use std::collections::BTreeMap;
use std::sync::Arc;
use twinops_device::Global;
use twinops_device::unstable::dtype::DType;

pub(super) struct Pool {
    enabled: bool,
    /// Addresses by capacity. No list is empty.
    idle: BTreeMap<usize, Vec<usize>>,
    idle_bytes: usize,
    most_idle_bytes: usize,
}

impl Pool {
    pub fn new(enabled: bool, limits: &Limits) -> Self {
        Self {
            enabled,
            idle: BTreeMap::new(),
            idle_bytes: 0,
            most_idle_bytes: limits.memory_bytes / 4,
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Sizes fall into classes so that buffers can be reused. Without the pool they are exact to
    /// the word, so that a memory checker sees the smallest overrun.
    fn capacity_for(&self, bytes: usize) -> usize {
        let class = (bytes.next_power_of_two() / 16).clamp(512, 2 << 20);
        bytes.max(1).next_multiple_of(if self.enabled { class } else { 4 })
    }

    fn take(&mut self, wanted: usize) -> Option<(usize, usize)> {
        let (&capacity, idle) = self.idle.range_mut(wanted..=wanted + wanted / 4).next()?;
        let address = idle.pop()?;
        if idle.is_empty() {
            self.idle.remove(&capacity);
        }
        self.idle_bytes -= capacity;
        Some((address, capacity))
    }

    /// Takes a buffer in, and returns the allocations that are to be freed: itself if it can never
    /// be kept, and all the others if the pool is full, since they may be of sizes no longer in use.
    fn give(&mut self, address: usize, capacity: usize) -> Vec<usize> {
        if !self.enabled || capacity > self.most_idle_bytes {
            return vec![address];
        }
        let evicted = if self.idle_bytes + capacity > self.most_idle_bytes {
            self.empty()
        } else {
            Vec::new()
        };
        self.idle.entry(capacity).or_default().push(address);
        self.idle_bytes += capacity;
        evicted
    }

    fn empty(&mut self) -> Vec<usize> {
        self.idle_bytes = 0;
        std::mem::take(&mut self.idle).into_values().flatten().collect()
    }
}

pub struct Buffer {
    gpu: Arc<Gpu>,
    address: usize,
    /// 0 if the memory is another library's.
    capacity: usize,
    made: Epoch,
}

impl Buffer {
    pub fn address(&self) -> usize {
        self.address
    }

    pub fn global<T: Copy>(&self) -> Global<T> {
        global(self.address)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let successor = || Self { gpu: self.gpu.clone(), ..*self };
        if self.capacity == 0
            || self.gpu.check_usable().is_err()
            || self.gpu.keep_for_graphs(self.made, successor)
        {
            return;
        }
        self.gpu.driver.reuse(self.address, 0);
        let unwanted = self.gpu.pool.lock().give(self.address, self.capacity);
        for address in unwanted {
            // SAFETY: the buffer or the pool owned the allocation.
            unsafe { self.gpu.driver.free(address) };
        }
    }
}

impl Gpu {
    /// A buffer that holds anything.
    pub fn buffer(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        self.array(DType::U8, &[bytes])
    }

    /// As [`buffer`](Self::buffer). Another library's allocator is told what it is for.
    pub fn array(self: &Arc<Self>, dtype: DType, shape: &[usize]) -> Result<Buffer> {
        self.check_usable()?;
        let bytes = shape.iter().fold(dtype.size(), |bytes, &len| bytes.saturating_mul(len));
        match Current::allocate(&*self.driver, dtype, shape) {
            Some(Some(address)) => Ok(Buffer { gpu: self.clone(), address, capacity: 0, made: 0 }),
            Some(None) => Err(Error::out_of_memory(self.name.clone(), bytes)),
            None => self.pooled_buffer(bytes),
        }
    }

    fn pooled_buffer(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        let mut pool = self.pool.lock();
        let (wanted, is_exact) = (pool.capacity_for(bytes), !pool.enabled);
        let idle = pool.take(wanted);
        drop(pool);
        let (address, capacity) = match idle {
            Some(found) => found,
            None => (self.allocate_or_make_room(wanted)?, wanted),
        };
        self.driver.reuse(address, bytes);
        let buffer = Buffer { gpu: self.clone(), address, capacity, made: self.epoch() };
        if is_exact && bytes < capacity {
            // An unaligned load reads the whole word that holds a tensor's last bytes, and drops the
            // rest. A checker would report that rest as unwritten.
            // SAFETY: the bytes lie within the new allocation.
            unsafe { self.fill_zero(address + bytes, capacity - bytes) }?;
        }
        Ok(buffer)
    }

    pub fn zeroed_buffer(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        let buffer = self.buffer(bytes)?;
        // SAFETY: the buffer is new and that large.
        unsafe { self.fill_zero(buffer.address, bytes) }?;
        Ok(buffer)
    }

    pub(super) fn allocate_or_make_room(&self, bytes: usize) -> Result<usize> {
        tracing::debug!(target: "twinops::allocate", bytes);
        let mut address = None;
        if bytes <= self.limits.memory_bytes {
            address = self.driver.allocate(bytes)?;
            if address.is_none() {
                self.release_memory();
                address = self.driver.allocate(bytes)?;
            }
        }
        address.ok_or_else(|| Error::out_of_memory(self.name.clone(), bytes))
    }

    pub fn release_memory(&self) {
        if self.check_usable().is_err() {
            return;
        }
        on_own_streams(|| self.rings.release(self));
        // Freeing waits for the device, so the lock is let go first.
        let idle = self.pool.lock().empty();
        for address in idle {
            // SAFETY: the pool owned the allocation.
            unsafe { self.driver.free(address) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_pool_makes_way_for_the_size_in_use() {
        let mut pool = Pool::new(true, &Limits { memory_bytes: 4 * 4096, ..Limits::H100 });
        assert!((1..=8).all(|address| pool.give(address, 512).is_empty()));
        assert_eq!(pool.give(9, 2048).len(), 8);
        assert_eq!(pool.take(2048), Some((9, 2048)));
        assert_eq!(pool.give(10, 8192), [10]);
    }

    #[test]
    fn sizes_that_have_come_and_gone_leave_no_trace() {
        let mut pool = Pool::new(true, &Limits::H100);
        for capacity in (1..1000).map(|count| count << 21) {
            assert!(pool.give(1, capacity).is_empty());
            assert_eq!(pool.take(capacity), Some((1, capacity)));
        }
        assert!(pool.idle.is_empty() && pool.idle_bytes == 0);
    }
}
