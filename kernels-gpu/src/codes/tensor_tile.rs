//! The distances of a [tile](super::tile) on one-bit tensor cores, as `|x & !y| + |!x & y|`.
//!
//! A warp takes its lanes' codes as the rows of a product, and the tile's as its columns. Four lanes
//! share a chunk of a code.

use super::{CHUNK_BYTES, Codes, mask_past};
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, Shared, opaque, thread};

/// The codes in a tile.
pub const ROWS: usize = 32;
pub const FEWEST_BYTES: usize = 4;
/// A thread's distances in shared memory, and a gap that puts its neighbours' in other banks.
const PITCH: u32 = ROWS as u32 + 4;
pub const SHARED_BYTES_PER_THREAD: usize = PITCH as usize * size_of::<u32>();

/// This lane's quarter of a chunk, in every eighth of the 32 codes from `first` on.
///
/// # Safety
/// The codes must be on the device, contiguous, and of at least [`FEWEST_BYTES`].
#[inline]
unsafe fn quarters(codes: &Codes, first: u32, chunk_start: u32) -> [[u32; 2]; 4] {
    let lane = warp::lane_id_1d();
    // Worked out afresh for each chunk, or they would hold 16 registers.
    let rows: [_; 4] = from_fn(|k| codes.row_or_last(opaque(first) + 8 * k as u32 + lane / 4));
    let start = chunk_start + lane % 4 * 8;
    // SAFETY: the caller's contract, and only bytes within a row are read.
    unsafe {
        if codes.aligned && chunk_start + CHUNK_BYTES <= codes.bytes {
            return rows.map(|row| row.add(start).cast().load());
        }
        // A word that would pass the end of the row is moved back, and loses what it then repeats.
        let word = |row: Global<u8>, start: u32| {
            let moved = start.min(codes.bytes - 4);
            row.add(moved).load_unaligned::<1>()[0] & mask_past(start - moved, 0)
        };
        rows.map(|row| [word(row, start), word(row, start + 4)])
    }
}

/// From the rows of `x` that start at `first_row`, to this thread's row of `y`. A row past the end
/// is the last one again.
///
/// # Safety
/// The whole warp must call it, with one `first_row` and neighbouring rows of `y`, and have
/// [`SHARED_BYTES_PER_THREAD`]. The codes must be on the device, contiguous, and of one length of
/// at least [`FEWEST_BYTES`]. The card must have compute capability 8 or later.
#[inline]
pub unsafe fn distances(x: &Codes, first_row: u32, y: &Codes, y_row: u32) -> [u32; ROWS] {
    let (lane, mut counts) = (warp::lane_id_1d(), [[[0; 4]; ROWS / 8]; WARP_SIZE as usize / 16]);
    let of_lane =
        |other: u32| Shared::<u32>::base().add((thread::thread_idx_x() - lane + other) * PITCH);
    // SAFETY: the caller's contract. Every lane takes each turn of the loop.
    unsafe {
        for start in (0..x.chunks()).map(|chunk| chunk * CHUNK_BYTES) {
            let (xs, ys) = (quarters(x, first_row, start), quarters(y, y_row - lane, start));
            counts = from_fn(|half| {
                let rows: [u32; 4] = from_fn(|i| ys[2 * half + i % 2][i / 2]);
                from_fn(|k| {
                    let some =
                        warp::and_popc_16x8x256(rows, xs[k].map(|word| !word), counts[half][k]);
                    warp::and_popc_16x8x256(rows.map(|word| !word), xs[k], some)
                })
            });
        }
        for eighth in 0..4 {
            let pairs = of_lane(8 * eighth as u32 + lane / 4).cast::<[i32; 2]>();
            (0..ROWS / 8).for_each(|k| {
                let pair = from_fn(|i| counts[eighth / 2][k][eighth % 2 * 2 + i]);
                pairs.add(4 * k as u32 + lane % 4).store(pair);
            });
        }
        warp::sync_warp(u32::MAX);
        let vectors: [[u32; 4]; ROWS / 4] = from_fn(|k| of_lane(lane).cast().add(k as u32).load());
        from_fn(|row| vectors[row / 4][row % 4])
    }
}
