//! Three transposes of a square matrix, to compare in the profile and on a card.

use twinops_device::{In, Out, kernel, shared, thread};

pub const TILE: u32 = 32;
pub const THREADS: [u32; 3] = [TILE, 8, 1];

/// `PITCH` is the distance between a tile's rows in shared memory, or 0 to do without.
///
/// # Safety
/// The grid must have a block of `THREADS` for each tile, of which the matrix has only whole ones.
#[kernel(naive = transpose::<0>, tiled = transpose::<32>, padded = transpose::<33>, max_threads = 256)]
pub unsafe fn transpose<const PITCH: u32>(x: In<f32>, side: u32, out: Out<f32>) {
    let (top, left) = (thread::block_idx_y() * TILE, thread::block_idx_x() * TILE);
    let (column, tile) = (thread::thread_idx_x(), shared![f32; 32 * 33]);
    let rows = [0, 8, 16, 24].map(|turn| turn + thread::thread_idx_y());
    let place = |row: u32, column: u32| (row * side + column) as usize;
    let values = rows.map(|row| x.get(place(top + row, left + column)).unwrap_or_default());
    // SAFETY: each cell and each element has one writer, and cells are read after the barrier.
    unsafe {
        for turn in 0..rows.len() {
            match PITCH {
                0 => out.slot(place(left + column, top + rows[turn])).set(values[turn]),
                _ => tile.add(rows[turn] * PITCH + column).store(values[turn]),
            }
        }
        if PITCH != 0 {
            thread::sync_threads();
            for row in rows {
                out.slot(place(left + row, top + column))
                    .set(tile.add(column * PITCH + row).load());
            }
        }
    }
}
