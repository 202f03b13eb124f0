//! Turning the driver's statuses into errors that say what to do.

use super::forward;
use crate::error::forked;
use crate::{Error, Result};
use cust::error::{CudaError, CudaResult};
use cust::sys::CUresult;

pub const UPDATE_THE_DRIVER: &str =
    "the NVIDIA driver is too old for twinops, which needs CUDA 11.1 (driver 455) or later";

/// What lies behind a status, where the driver's own words do not say.
fn cause(status: i32) -> Option<&'static str> {
    match status {
        3 => Some("CUDA cannot be used in a process that was forked after any library started it"),
        36 | 222 => Some(UPDATE_THE_DRIVER),
        221 => {
            Some("the driver's libnvidia-ptxjitcompiler is missing, as it can be in a container")
        }
        709 => Some("another library has reset or destroyed the CUDA context; restart the process"),
        // These stick: every later call in the process fails with them too.
        226 | 700 | 702 | 710 | 714..=719 | 721 => Some(
            "an earlier kernel, which may be another library's, has ruined the CUDA context; \
             restart the process, with CUDA_LAUNCH_BLOCKING=1 to find that kernel",
        ),
        _ => None,
    }
}

/// An account of this thread's last failed call.
pub fn last() -> String {
    let status = forward::last_failure();
    let account = format!("{} (CUDA error {status})", forward::describe(status));
    cause(status).map_or(account.clone(), |cause| format!("{account}: {cause}"))
}

#[cold]
fn failed(action: &str) -> Error {
    if forward::is_inherited() {
        forked()
    } else {
        Error::Driver { action: action.into(), reason: last() }
    }
}

pub trait During<T>: Sized {
    fn into_result(self) -> CudaResult<T>;

    #[inline]
    fn during(self, action: &str) -> Result<T> {
        self.into_result().map_err(|_| failed(action))
    }

    /// As `during`, with `None` for a lack of memory.
    #[inline]
    fn if_room(self, action: &str) -> Result<Option<T>> {
        match self.into_result() {
            Err(CudaError::OutOfMemory) => Ok(None),
            result => result.during(action).map(Some),
        }
    }
}

impl<T> During<T> for CudaResult<T> {
    fn into_result(self) -> Self {
        self
    }
}

impl During<()> for CUresult {
    #[inline]
    fn into_result(self) -> CudaResult<()> {
        match self {
            Self::CUDA_SUCCESS => Ok(()),
            Self::CUDA_ERROR_OUT_OF_MEMORY => Err(CudaError::OutOfMemory),
            _ => Err(CudaError::UnknownError),
        }
    }
}
