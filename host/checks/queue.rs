//! Keeping checks until their verdicts are wanted.

use super::Pending;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use twinops_runtime::Gpu;

/// The most checks that a queue holds before it waits.
const CAPACITY: usize = 1024;

/// Checks whose verdicts are read later, in their order.
#[derive(Default)]
pub(crate) struct CheckQueue {
    pending: Vec<Pending>,
    /// All earlier than the pending checks.
    failures: VecDeque<Error>,
}

impl CheckQueue {
    /// It waits only if the queue is full.
    pub fn push(&mut self, check: Pending) -> Result<()> {
        self.pending.push(check);
        if self.pending.len() < CAPACITY { Ok(()) } else { self.settle() }
    }

    /// Takes a failure that is known already.
    pub fn push_failure(&mut self, failure: Error) -> Result<()> {
        self.settle()?;
        self.failures.push_back(failure);
        Ok(())
    }

    /// Whether a failure is known already.
    pub fn has_failure(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Waits for the pending checks, and gives the earliest failure that it has not given yet.
    pub fn next_failure(&mut self) -> Result<()> {
        self.settle()?;
        self.failures.pop_front().map_or(Ok(()), Err)
    }

    /// Waits once for each device, and keeps the failures.
    fn settle(&mut self) -> Result<()> {
        let mut waited: Vec<&Arc<Gpu>> = Vec::new();
        for gpu in self.pending.iter().map(|check| check.watch.gpu()) {
            if !waited.iter().any(|other| Arc::ptr_eq(other, gpu)) {
                gpu.wait()?;
                waited.push(gpu);
            }
        }
        for mut check in self.pending.drain(..) {
            // SAFETY: its device has just been waited for.
            match unsafe { check.watch.was_raised() } {
                Ok(false) => {}
                Ok(true) => self.failures.push_back(check.error()),
                Err(error) => self.failures.push_back(error.into()),
            }
        }
        Ok(())
    }
}

impl Drop for CheckQueue {
    fn drop(&mut self) {
        // Otherwise each alarm would wait and be cleared by itself, as it still does if this fails.
        let _ = self.settle();
    }
}
