//! Keeping checks until their verdicts are wanted.

use super::Pending;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::sync::Arc;
use twinops_runtime::{Gpu, Mark, on_own_streams};

/// The most checks that a queue holds before it waits.
const CAPACITY: usize = 1024;

/// Checks whose verdicts are read later, in their order.
#[derive(Default)]
pub(crate) struct CheckQueue {
    pending: Vec<Arc<Pending>>,
    /// Where their kernels run.
    streams: Vec<Stream>,
    /// Those in graphs, which are read again each time since a replay may have come between.
    pub captured: Vec<Arc<Pending>>,
    /// All earlier than the pending checks.
    failures: VecDeque<Error>,
}

struct Stream {
    gpu: Arc<Gpu>,
    /// Another library's stream, and the end of the checks on it.
    foreign: Option<(usize, Mark)>,
}

impl CheckQueue {
    /// Takes the check of work that this thread has just queued. Whichever stream is current when the
    /// verdict is read must follow that work. It waits only if the queue is full.
    pub fn push(&mut self, check: Arc<Pending>) -> Result<()> {
        self.push_from(None, check)
    }

    /// As [`push`](Self::push), with no need for any order between streams.
    pub fn push_from_any_stream(&mut self, check: Arc<Pending>) -> Result<()> {
        self.push_from(check.watch.gpu().current_stream(), check)
    }

    fn push_from(&mut self, foreign: Option<usize>, check: Arc<Pending>) -> Result<()> {
        let gpu = check.watch.gpu();
        if gpu.is_capturing() {
            self.captured.push(check);
            return Ok(());
        }
        let is_same = |stream: &&Stream| {
            Arc::ptr_eq(&stream.gpu, gpu) && stream.foreign.as_ref().map(|(id, _)| *id) == foreign
        };
        match self.streams.iter().find(is_same) {
            Some(stream) => stream.foreign.iter().try_for_each(|(_, end)| end.advance())?,
            None => {
                let foreign = foreign.map(|id| gpu.mark().map(|end| (id, end))).transpose()?;
                self.streams.push(Stream { gpu: gpu.clone(), foreign });
            }
        }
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
        self.read_captured()?;
        self.failures.pop_front().map_or(Ok(()), Err)
    }

    /// As [`next_failure`](Self::next_failure), and forgets the later ones.
    pub fn first_failure(&mut self) -> Result<()> {
        self.next_failure().inspect_err(|_| self.failures.clear())
    }

    /// Forgets every verdict so far.
    pub fn clear(&mut self) {
        let captured = std::mem::take(&mut self.captured);
        *self = Self::default();
        self.captured = captured;
        let _ = self.first_failure();
    }

    /// Waits once for each stream, and keeps the failures.
    fn settle(&mut self) -> Result<()> {
        for Stream { gpu, foreign } in &self.streams {
            foreign.as_ref().map_or_else(|| gpu.wait(), |(_, end)| end.wait())?;
        }
        self.streams.clear();
        // SAFETY: its stream has just been waited for.
        let failure = |check: Arc<Pending>| unsafe { failure_of(&check) };
        self.failures.extend(self.pending.drain(..).filter_map(failure));
        Ok(())
    }

    /// During a capture there can have been no replay of it, and nothing may wait.
    fn read_captured(&mut self) -> Result<()> {
        let mut waited = None;
        for check in self.captured.iter().filter(|check| !check.watch.gpu().is_capturing()) {
            let gpu = check.watch.gpu();
            if waited.replace(Arc::as_ptr(gpu)) != Some(Arc::as_ptr(gpu)) {
                gpu.wait()?;
            }
            // SAFETY: its kernels are in a graph.
            self.failures.extend(unsafe { failure_of(check) });
        }
        Ok(())
    }
}

/// # Safety
/// As for [`Watch::was_raised`](twinops_runtime::Watch::was_raised).
unsafe fn failure_of(check: &Pending) -> Option<Error> {
    // SAFETY: the caller's contract.
    match unsafe { check.watch.was_raised() } {
        Ok(was_raised) => was_raised.then(|| check.error()),
        Err(error) => Some(error.into()),
    }
}

impl Drop for CheckQueue {
    fn drop(&mut self) {
        // Otherwise each alarm would wait and be cleared by itself, as it still does if this fails.
        if !self.pending.is_empty() {
            let _ = on_own_streams(|| self.settle());
        }
    }
}
