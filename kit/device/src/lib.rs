//! Everything that a kernel asks of the hardware, under `cuda_std`'s names where it has them.
//!
//! Each instruction has two forms. For `nvptx64-nvidia-cuda` it is PTX, and on the [`host`] it is
//! handed to the simulator. Start from [`macro@kernel`] or [`macro@elementwise`].
//!
//! [`unstable`], [`kernels!`] and the modules [`mod@kernel`], [`alarm`], [`host`] and [`reduce`] are what the
//! attributes and twinops' own kernels are built from. They may change in any release.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch, link_llvm_intrinsics, stdarch_nvptx),
    allow(internal_features)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod alarm;
mod arrays;
mod atomic;
pub mod block;
mod grid;
#[cfg(not(target_arch = "nvptx64"))]
pub mod host;
mod instruction;
pub mod kernel;
pub mod math;
mod memory;
mod panics;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod printing;
#[cfg(target_arch = "nvptx64")]
mod ptx;
pub mod reduce;
pub mod shared;
pub mod thread;
pub mod unstable;
pub mod warp;

#[cfg(not(target_arch = "nvptx64"))]
use host as form;
#[cfg(target_arch = "nvptx64")]
use ptx as form;

pub use arrays::{In, Out, Slot};
pub use form::opaque;
#[doc(hidden)]
pub use form::{f16_to_f32, f32_to_f16};
pub use grid::Grid;
pub use half::{bf16, f16};
#[doc(hidden)]
pub use instruction::AddressSpace;
pub use instruction::{Addend, AtomicInt};
pub use math::GpuFloat;
pub use memory::{Global, Shared};
// The very same macros, as a glob import of any others would be ambiguous where `std` is linked.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(no_inline)]
pub use std::{print, println};
pub use twinops_macros::{address_space, elementwise, kernel};
pub use unstable::map::Elementwise;
pub use unstable::scalar::Scalar;

/// What most kernels import.
pub mod prelude {
    pub use crate::GpuFloat as _;
    pub use crate::{In, Out, print, println, thread};
    pub use twinops_macros::{elementwise, kernel};
}
