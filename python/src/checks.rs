//! The checks of data that calls leave for later: within `defer_checks`, and in graphs.

use crate::device::Device;
use crate::exception;
use crate::library::current_streams;
use parking_lot::Mutex;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use twinops::Result;
use twinops::unstable::{Checks, Gpu};

thread_local! {
    /// The blocks of `defer_checks` that this thread is within.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Taken out while they are in use, as Python may run meanwhile.
    static DEFERRED: Cell<Option<Checks>> = const { Cell::new(None) };
}

/// Kept for good, since nothing says when another library's graph is gone.
static CAPTURED: LazyLock<Mutex<Checks>> = LazyLock::new(Mutex::default);
static HAS_CAPTURED: AtomicBool = AtomicBool::new(false);

pub fn is_deferring() -> bool {
    DEPTH.get() > 0
}

/// Runs ops, and keeps their checks wherever this thread's go now.
pub fn with_current<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> T {
    if gpu.is_capturing() {
        let mut checks = Checks::default();
        let outcome = checks.collect(work);
        CAPTURED.lock().adopt_captured(&mut checks);
        HAS_CAPTURED.store(true, Ordering::Release);
        outcome
    } else if is_deferring() {
        let mut checks = DEFERRED.take().unwrap_or_default();
        let outcome = checks.collect(work);
        DEFERRED.set(Some(checks));
        outcome
    } else {
        work()
    }
}

fn settle_deferred() -> Result<()> {
    DEFERRED.take().map_or(Ok(()), |mut checks| checks.settle())
}

#[pyfunction]
pub fn begin_deferring() {
    DEPTH.set(DEPTH.get() + 1);
}

#[pyfunction]
pub fn end_deferring(py: Python<'_>) -> PyResult<()> {
    DEPTH.set(DEPTH.get().saturating_sub(1));
    py.detach(settle_deferred).map_err(exception)
}

#[pyfunction]
pub fn check(py: Python<'_>) -> PyResult<()> {
    py.detach(settle_deferred).map_err(exception)?;
    if !HAS_CAPTURED.load(Ordering::Acquire) {
        return Ok(());
    }
    for device in Device::open_gpus(py) {
        let streams = current_streams(py, device)?;
        // A wait for one stream may end the capture of another.
        if streams.iter().any(|&stream| device.is_capturing(stream) == Ok(true)) {
            return Err(PyRuntimeError::new_err("check: a wait cannot be captured in a graph"));
        }
        py.detach(|| streams.into_iter().try_for_each(|stream| device.wait_for(stream)))
            .map_err(exception)?;
    }
    py.detach(|| CAPTURED.lock().settle()).map_err(exception)
}
