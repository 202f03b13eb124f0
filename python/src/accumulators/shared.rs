//! An accumulator that threads and streams share. Its lock is never waited for with the GIL held.

use crate::call::Call;
use crate::device::{Device, PER_THREAD_STREAM};
use crate::library::current_streams;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use twinops::Result;
use twinops::unstable::{Mark, process};

pub struct Shared<A> {
    state: Mutex<State<A>>,
    pub device: Device,
    /// The process whose threads may hold the lock.
    process: AtomicU64,
}

struct State<A> {
    /// `None` only once it has been dropped.
    accumulator: Option<A>,
    device: Device,
    /// On a GPU, the end of the work so far, and its stream if that is a library's.
    last: Option<(Mark, Option<usize>)>,
    /// Whether a library's graph may update it at any time.
    is_captured: bool,
}

impl<A> State<A> {
    /// Runs `work` on this thread's stream, after all earlier work. A graph would have been replayed
    /// on one of `replays`.
    fn in_order<T>(
        &mut self,
        replays: &[usize],
        work: impl FnOnce(&mut A) -> Result<T>,
    ) -> Result<T> {
        let accumulator = self.accumulator.as_mut().expect("it has not been dropped");
        let (Some(gpu), Some((end, stream))) = (self.device.gpu(), &mut self.last) else {
            return work(accumulator);
        };
        if gpu.is_capturing() {
            end.wait()?;
            self.is_captured = true;
            return work(accumulator);
        }
        let current = gpu.current_stream();
        if current != *stream || current == Some(PER_THREAD_STREAM) {
            gpu.follow(end)?;
        }
        // Replays know nothing of the device's own stream, so the host keeps the order.
        let waits = self.is_captured && current.is_none();
        replays.iter().filter(|_| waits).try_for_each(|&stream| self.device.wait_for(stream))?;
        let outcome = work(accumulator);
        *stream = current;
        let ended = end.advance().and_then(|()| if waits { end.wait() } else { Ok(()) });
        outcome.and_then(|made| Ok(ended.map(|()| made)?))
    }
}

impl<A> Drop for State<A> {
    fn drop(&mut self) {
        let (Some(gpu), Some((end, _))) = (self.device.gpu(), &self.last) else { return };
        // The pool reuses memory in the order of the device's own stream. Nothing says when a
        // library's graph is gone.
        if self.is_captured || gpu.follow(end).is_err() {
            std::mem::forget(self.accumulator.take());
        }
    }
}

impl<A: Send> Shared<A> {
    pub fn new(call: &Call<'_, '_>, make: impl FnOnce() -> Result<A> + Send) -> PyResult<Self> {
        let device = call.device;
        streams_to_follow(call)?;
        let state = call.run(|| {
            let accumulator = Some(make()?);
            let last = device.gpu().map(|gpu| gpu.mark()).transpose()?.map(|end| (end, None));
            Ok(State { accumulator, device, last, is_captured: false })
        })?;
        Ok(Self { state: Mutex::new(state), device, process: process().into() })
    }

    /// Refuses a lock that was held at a fork, as its thread is not in the child to release it. The
    /// GIL keeps the child's own threads away until this has passed once.
    fn check_not_abandoned(&self, _gil: Python<'_>) -> PyResult<()> {
        let process = process();
        if self.process.load(Ordering::Relaxed) != process
            && matches!(self.state.try_lock(), Err(TryLockError::WouldBlock))
        {
            return Err(PyRuntimeError::new_err(
                "another thread was using this accumulator when the process forked; make a new one",
            ));
        }
        self.process.store(process, Ordering::Relaxed);
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, State<A>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The call is on the accumulator's device.
    pub fn with<T: Send>(
        &self,
        call: &Call<'_, '_>,
        work: impl FnOnce(&mut A) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.check_not_abandoned(call.py)?;
        let replays = streams_to_follow(call)?;
        call.run(|| self.lock().in_order(&replays, work))
    }

    pub fn merge(
        &self,
        call: &Call<'_, '_>,
        other: &Self,
        merge: fn(&mut A, &A) -> Result<()>,
    ) -> PyResult<()> {
        if std::ptr::eq(self, other) {
            return Err(PyValueError::new_err("an accumulator cannot merge with itself"));
        }
        self.check_not_abandoned(call.py)?;
        other.check_not_abandoned(call.py)?;
        let replays = (streams_to_follow(call)?, current_streams(call.py, other.device)?);
        call.run(|| {
            // In the order of their addresses, or two opposite merges could wait for each other.
            let (mut ours, mut theirs);
            if std::ptr::from_ref(self) < other {
                (ours, theirs) = (self.lock(), other.lock());
            } else {
                (theirs, ours) = (other.lock(), self.lock());
            }
            ours.in_order(&replays.0, |ours| {
                theirs.in_order(&replays.1, |theirs| merge(ours, theirs))
            })
        })
    }
}

/// For a call on the device's own stream, those that the program is using. Such a call would run at
/// once, so it is refused if one of them is being captured.
fn streams_to_follow(call: &Call<'_, '_>) -> PyResult<Vec<usize>> {
    if call.library_stream().is_some() {
        return Ok(Vec::new());
    }
    let streams = current_streams(call.py, call.device)?;
    let what = "a batch from the CPU, or any use of an accumulator but an update,";
    call.check_not_capturing(what, streams.iter().copied()).map(|()| streams)
}
