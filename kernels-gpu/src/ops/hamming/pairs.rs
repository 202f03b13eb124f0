//! The distances between all pairs of rows.

use crate::codes::{Codes, tensor_tile, tile};
use crate::index::Divisor;
use twinops_device::{Global, kernels, thread};

/// The rows of `x` in a block's tile. It has a row of `y` for each thread.
pub const TILE_ROWS: usize = tensor_tile::ROWS;
pub const SHARED_BYTES: usize = tile::shared_bytes(TILE_ROWS);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PairsArgs {
    pub x: Codes,
    pub y: Codes,
    pub out: Global<u32>,
    /// In bytes, for a row of `x` and of `y`.
    pub out_strides: [i64; 2],
    pub x_tiles: Divisor,
}

/// # Safety
/// The arguments must describe tensors on the device, with 1 to 2^31 rows each, the grid have a block
/// for each tile, and a block have [`SHARED_BYTES`] or, on tensor cores, all be as
/// [`tensor_tile::distances`] asks.
unsafe fn pairs<const ON_TENSOR_CORES: bool>(
    PairsArgs { x, y, out, out_strides, x_tiles }: &PairsArgs,
) {
    let (y_tile, x_tile) = x_tiles.div_rem(thread::block_idx_x());
    let first_row = x_tile * TILE_ROWS as u32;
    let column = y_tile * thread::block_dim_x() + thread::thread_idx_x();
    // SAFETY: the caller's contract, and only distances between real rows are written.
    unsafe {
        let distances = match ON_TENSOR_CORES {
            true => tensor_tile::distances(x, first_row, y, column),
            false => tile::distances::<TILE_ROWS>(x, first_row, y, y.row_or_last(column)),
        };
        if column >= y.count as u32 {
            return;
        }
        let mut out =
            out.byte_offset(first_row as i64 * out_strides[0] + column as i64 * out_strides[1]);
        for (row, &distance) in (0..).zip(&distances) {
            if row < x.count as u32 - first_row {
                out.store(distance);
            }
            out = out.byte_offset(out_strides[0]);
        }
    }
}

kernels! {
    PairsArgs, threads = 128, resident = 5;
    hamming_pairs = pairs::<false>;
    hamming_pairs_tensor = pairs::<true>;
}
