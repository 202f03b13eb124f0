//! Cards, streams, a memory pool, modules and launches, over the CUDA driver or the simulator.
//!
//! It knows no tensor and no op. The API is not stable yet: programs reach it through `twinops`.
#![cfg_attr(
    not(any(all(feature = "cuda", target_os = "linux"), feature = "sim")),
    allow(dead_code)
)]

#[cfg_attr(not(all(feature = "cuda", target_os = "linux")), path = "no_cuda.rs")]
pub mod cuda;
mod current;
mod driver;
mod error;
pub mod fork;
mod gpu;
pub mod host_memory;
mod limits;
#[cfg(feature = "sim")]
pub mod sim;

pub use current::{Allocator, is_capturing, on_own_streams};
pub use driver::{GpuInfo, OtherStreams, Stream};
pub use error::{Error, Result};
pub use gpu::{Buffer, Gpu, Graph, Launch, Mark, Watch, global, staging};
pub use limits::Limits;
