//! Device code. It compiles to PTX for a card, and to host code for the simulator.
#![no_std]

use twinops_device::prelude::*;
use twinops_device::{math, shared};

/// One function gives both the kernel and its twin.
#[elementwise]
pub fn gated(x: f32, gate: f32, bias: f32) -> f32 {
    (x + bias) / (1.0 + math::exp(-gate))
}

pub const TILE: usize = 16;

/// Transposes a matrix through shared memory, so that neighbouring threads both read and write
/// neighbouring elements.
///
/// # Safety
/// Blocks must be `TILE` by `TILE` threads, in a grid that is one deep.
#[kernel]
pub unsafe fn transpose(x: In<f32>, rows: usize, columns: usize, out: Out<f32>) {
    // A spare column puts the elements of a column in different banks.
    let tile = shared![f32; TILE * (TILE + 1)];
    let cell = |row: usize, column: usize| tile.add((row * (TILE + 1) + column) as u32);
    let (across, down) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let top = thread::block_idx_y() as usize * TILE;
    let left = thread::block_idx_x() as usize * TILE;

    // SAFETY: the whole block reaches the barrier. Each cell and each element has one writer, and
    // cells are read after the barrier.
    unsafe {
        if top + down < rows && left + across < columns {
            cell(down, across).store(x.at((top + down) * columns + left + across));
        }
        thread::sync_threads();
        if left + down < columns && top + across < rows {
            out.slot((left + down) * rows + top + across).set(cell(across, down).load());
        }
    }
}
