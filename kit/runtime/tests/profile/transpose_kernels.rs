//! Three transposes of a square matrix. Each takes a block of `THREADS` for each tile.

use twinops_device::{Global, Shared, kernels, thread};

pub const TILE: u32 = 32;
pub const THREADS: u32 = 256;
pub const SHARED_BYTES: u32 = 4 * TILE * (TILE + 1);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Args {
    pub input: Global<f32>,
    pub output: Global<f32>,
    /// A multiple of `TILE`.
    pub side: u32,
}

/// The first row and column of this block's tile of the input.
fn corner(side: u32) -> (u32, u32) {
    let (block, tiles) = (thread::block_idx_x(), side / TILE);
    (block / tiles * TILE, block % tiles * TILE)
}

/// This thread's rows and columns within a tile. A warp has whole rows.
fn cells() -> impl Iterator<Item = (u32, u32)> {
    let (row, column) = (thread::thread_idx_x() / TILE, thread::thread_idx_x() % TILE);
    (0..TILE * TILE / THREADS).map(move |turn| (row + turn * (THREADS / TILE), column))
}

/// Reads rows and writes columns.
unsafe fn direct(&Args { input, output, side }: &Args) {
    let (top, left) = corner(side);
    for (row, column) in cells() {
        let value = input.add((top + row) * side + left + column).load();
        output.add((left + column) * side + top + row).store(value);
    }
}

/// Reads and writes rows, and turns the tile in shared memory, whose rows are `PITCH` apart.
unsafe fn through_shared<const PITCH: u32>(&Args { input, output, side }: &Args) {
    let ((top, left), tile) = (corner(side), Shared::<f32>::base());
    for (row, column) in cells() {
        let value = input.add((top + row) * side + left + column).load();
        tile.add(row * PITCH + column).store(value);
    }
    thread::sync_threads();
    for (row, column) in cells() {
        let value = tile.add(column * PITCH + row).load();
        output.add((left + row) * side + top + column).store(value);
    }
}

kernels! {
    Args, threads = THREADS, resident = 8;
    naive = direct;
    tiled = through_shared::<TILE>;
    padded = through_shared::<{ TILE + 1 }>;
}
