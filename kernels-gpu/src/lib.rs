//! The device code of twinops: the kernels, one argument struct for each, and the scalar formulas
//! that the CPU twins call too.
//!
//! The crate builds for `nvptx64-nvidia-cuda`, which gives the files in `ptx/`, and for the host.
//! What lies outside [`ops`] is shared by them, and names none.
//!
//! It is internal to twinops, and its API may change in any release. Use the `twinops` crate.
#![no_std]

// `std`'s macros are imported so that `println!` and `dbg!` work in a simulated kernel.
#[cfg(any(test, feature = "simulate"))]
#[allow(unused_imports)]
#[macro_use]
extern crate std;

pub mod cast;
pub mod codes;
pub mod copy;
pub mod exact;
pub mod fault;
pub mod fold;
pub mod keys;
pub mod lookup;
pub mod ops;
pub mod ranking;
pub mod sort;
pub mod tally;
pub mod walk;

pub use twinops_device::unstable::{dtype, elementwise, index, number, pack};
