//! The distances from a tile of codes, which a block shares, to a code for each of its threads.

use super::{CHUNK_BYTES, CHUNK_WORDS, Codes};
use core::array::from_fn;
use twinops_device::{Global, Shared, thread};

pub const fn shared_bytes(rows: usize) -> usize {
    rows * CHUNK_BYTES as usize
}

/// The set bits in eight words. `popc` runs at a quarter of the rate of logic, so carry-save adders
/// first reduce the words to four, worth 1, 1, 2 and 4 a bit.
#[inline]
fn count_ones([a, b, c, d, e, f, g, h]: [u32; 8]) -> u32 {
    let add = |x: u32, y: u32, z: u32| (x ^ y ^ z, x & y | z & (x | y));
    let ((abc, carry_1), (def, carry_2)) = (add(a, b, c), add(d, e, f));
    let (ones, carry_3) = add(abc, def, g);
    let (twos, fours) = add(carry_1, carry_2, carry_3);
    ones.count_ones() + h.count_ones() + 2 * twos.count_ones() + 4 * fours.count_ones()
}

/// From the rows of `x` that start at `first_row`, which go through shared memory, to `y_row`.
///
/// # Safety
/// The whole block must call it, with one `first_row` and [`shared_bytes`]. The codes must be on the
/// device and of one length, `x` have a row, and `y_row` be one of `y`'s.
#[inline]
pub unsafe fn distances<const ROWS: usize>(
    x: &Codes,
    first_row: u32,
    y: &Codes,
    y_row: Global<u8>,
) -> [u32; ROWS] {
    let (tile, mut distances) = (Shared::<u32>::base(), [0; ROWS]);
    // SAFETY: the caller's contract. Every thread takes each turn of the loop.
    unsafe {
        for start in (0..x.chunks()).map(|chunk| chunk * CHUNK_BYTES) {
            let mine = y.chunk(y_row, start).0;
            for slot in thread::block_stride(ROWS as u32 * CHUNK_WORDS) {
                let row = x.row_or_last(first_row + slot / CHUNK_WORDS);
                tile.add(slot).store(x.word(row, start + slot % CHUNK_WORDS * 4));
            }
            thread::sync_threads();
            for (row, distance) in (0..).zip(&mut distances) {
                let halves = [0, 1].map(|half| tile.cast::<[u32; 4]>().add(2 * row + half).load());
                let theirs: [u32; 8] = bytemuck::cast(halves);
                *distance += count_ones(from_fn(|word| mine[word] ^ theirs[word]));
            }
            thread::sync_threads();
        }
    }
    distances
}
