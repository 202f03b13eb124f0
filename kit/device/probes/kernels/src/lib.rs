//! Kernels that use every instruction, and write down what each gave.
//!
//! Each is sound on the grid and the buffers that its test gives it.
#![no_std]
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every line is an instruction under test")]

pub mod atomics;
pub mod floats;
pub mod memory;
pub mod threads;
pub mod warps;

use twinops_device::{Global, thread};

/// The most results of one thread.
pub const ROW: u32 = 48;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Args {
    /// The input, which atomics also update.
    pub words: Global<u64>,
    /// A row for each thread.
    pub rows: Global<u64>,
}

impl Args {
    unsafe fn write<const N: usize>(&self, results: [u64; N]) {
        const { assert!(N <= ROW as usize) };
        for (column, result) in (0..).zip(results) {
            self.rows.add(thread::index() * ROW + column).store(result);
        }
    }
}
