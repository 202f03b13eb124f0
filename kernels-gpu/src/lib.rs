//! The device code of twinops: the kernels, one argument struct for each, and the scalar formulas
//! that the CPU twins call too.
//!
//! The crate builds for `nvptx64-nvidia-cuda`, which gives the files in `ptx/`, and for the host.
//! Only [`device`] differs between the two.
//!
//! It is internal to twinops, and its API may change in any release. Use the `twinops` crate.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, stdarch_nvptx))]

// `std`'s macros are imported so that `println!` and `dbg!` work in a simulated kernel.
#[cfg(any(test, feature = "simulate"))]
#[allow(unused_imports)]
#[macro_use]
extern crate std;

pub mod broadcast;
pub mod confusion;
pub mod device;
pub mod dtype;
pub mod fault;
pub mod gather;
pub mod hamming;
pub mod histogram;
pub mod index;
pub mod kernel;
pub mod number;
pub mod pack;
pub mod pack_bits;
pub mod reduce;
pub mod search;
pub mod tally;
pub mod walk;
