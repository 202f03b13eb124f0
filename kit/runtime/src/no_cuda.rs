//! Stands in for the CUDA driver in a build without it.

use crate::{Error, Gpu, GpuInfo, Result};
use std::sync::Arc;

fn unavailable<T>() -> Result<T> {
    let reason =
        "this build of twinops has no CUDA support; build it with `--features cuda`, on Linux";
    Err(Error::NoDevice { reason: reason.into() })
}

pub fn list() -> Result<Vec<GpuInfo>> {
    unavailable()
}

pub fn shared(_ordinal: usize) -> Result<Arc<Gpu>> {
    unavailable()
}

/// # Safety
/// It asks nothing in this build.
pub unsafe fn on_stream(_ordinal: usize, _stream: *mut std::ffi::c_void) -> Result<Arc<Gpu>> {
    unavailable()
}
