//! Buffers that are used in turn, so that the one taken is the likeliest to be free.

use crate::Result;
use crate::gpu::Gpu;
use parking_lot::Mutex;
use std::collections::VecDeque;

/// A buffer whose parts are made on first use.
pub(super) trait Slot: Default {
    /// How many may be in flight while a thread takes another.
    const DEPTH: usize;
    /// How many more are kept, for the threads that hold some at one time.
    const SPARE: usize;

    fn free(self, gpu: &Gpu);
}

pub(super) fn made<T: Copy>(part: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    Ok(*part.insert(part.map_or_else(make, Ok)?))
}

/// The slots that no thread holds, from the least recently used.
#[derive(Default)]
pub(super) struct Ring<S>(Mutex<VecDeque<S>>);

impl<S: Slot> Ring<S> {
    /// Lends a slot to `work`. After a failure its events cannot be trusted, so it is freed.
    pub fn with<R>(&self, gpu: &Gpu, work: impl FnOnce(&mut S) -> Result<R>) -> Result<R> {
        let mut idle = self.0.lock();
        let mut slot =
            if idle.len() >= S::DEPTH { idle.pop_front() } else { None }.unwrap_or_default();
        drop(idle);
        let result = work(&mut slot);
        let mut idle = self.0.lock();
        if result.is_ok() && idle.len() < S::DEPTH + S::SPARE {
            idle.push_back(slot);
        } else {
            drop(idle);
            slot.free(gpu);
        }
        result
    }

    pub fn release(&self, gpu: &Gpu) {
        let idle = std::mem::take(&mut *self.0.lock());
        idle.into_iter().for_each(|slot| slot.free(gpu));
    }
}
