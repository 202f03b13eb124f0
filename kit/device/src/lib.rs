//! Everything that a kernel asks of the hardware, under `cuda_std`'s names where it has them.
//!
//! Each instruction has two forms. For `nvptx64-nvidia-cuda` it is PTX, and on the [`host`] it is
//! handed to the simulator. A new instruction needs a function in both.
//!
//! The API is not stable yet.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch, stdarch_nvptx),
    allow(internal_features)
)]

#[cfg(feature = "simulate")]
extern crate std;

pub mod alarm;
#[cfg(not(target_arch = "nvptx64"))]
pub mod host;
mod instruction;
pub mod kernel;
mod memory;
#[cfg(target_arch = "nvptx64")]
mod ptx;
pub mod reduce;

#[cfg(not(target_arch = "nvptx64"))]
use host as form;
#[cfg(target_arch = "nvptx64")]
use ptx as form;

pub use form::{f16_to_f32, f32_to_f16, opaque};
pub use instruction::{Addend, AddressSpace};
pub use memory::{Global, Shared};

/// A thread's place in the launch, and the block's barrier.
pub mod thread {
    pub use super::form::{block_dim_x, block_idx_x, grid_dim_x, sync_threads, thread_idx_x};

    /// This thread's index in the whole grid.
    #[inline]
    pub fn index_1d() -> u32 {
        block_idx_x() * block_dim_x() + thread_idx_x()
    }

    /// The number of threads in the whole grid.
    #[inline]
    pub fn num_threads_1d() -> u32 {
        grid_dim_x() * block_dim_x()
    }

    /// This thread's part of `0..count` when a block shares it: items a block's width apart.
    #[inline]
    pub fn block_stride(count: u32) -> impl Iterator<Item = u32> {
        let (mut next, width) = (thread_idx_x(), block_dim_x());
        core::iter::from_fn(move || {
            let item = next;
            next += width;
            (item < count).then_some(item)
        })
    }
}

/// Exchanges between the lanes of a warp. All 32 lanes must make the same call.
pub mod warp {
    pub use super::form::{and_popc_16x8x256, ballot, shuffle, shuffle_xor};
    pub use super::instruction::WARP_SIZE;

    #[inline]
    pub fn lane_id() -> u32 {
        super::thread::thread_idx_x() % WARP_SIZE
    }
}
