//! How host data is cut into chunks, and how many are in flight.

use crate::gpu::Limits;
use crate::tensor::layout::{Shape, unravel};
use std::ops::Range;

/// The threads that send a chunk wait for the slowest at its end, so it has many pieces for each.
const CHUNK_BYTES: usize = 256 << 20;
/// Short of memory, chunks shrink by this factor at a time, down to a piece.
pub const SHRINKING: usize = 4;
/// On a small card, a chunk is at most this share of the memory.
const SHARE_OF_MEMORY: usize = 64;
const LEAST_CHUNK_BYTES: usize = 4 << 10;
/// One chunk arriving, and one being read.
pub const LANDINGS: usize = 2;

/// Smaller pieces leave the link idle between copies, and larger ones do not stay in the cache.
const PIECE_BYTES: usize = 1 << 20;
/// A thread moves about 3 GB a second, so this many fill PCIe 5.
pub const SENDERS: usize = 16;
/// The pinned buffers that small batches may be ahead of the device by.
pub const PIECES_AHEAD: usize = 16;
/// Strided elements are packed this many bytes at a time. A longer copy could bypass the cache.
pub const BLOCK_BYTES: usize = 128 << 10;
/// Each input starts at a multiple of this in its landing, and long axes are cut at such multiples.
pub const ALIGNMENT: usize = 256;

pub fn chunk_bytes(limits: &Limits) -> usize {
    let most = CHUNK_BYTES.min(limits.memory_bytes / SHARE_OF_MEMORY).min(limits.launch_reach);
    1 << most.max(LEAST_CHUNK_BYTES).ilog2()
}

pub fn piece_bytes(limits: &Limits) -> usize {
    (chunk_bytes(limits) / SHRINKING).clamp(LEAST_CHUNK_BYTES, PIECE_BYTES)
}

/// Landings start at a piece and double, as replacing one with a larger waits for the device.
pub fn landing_bytes(limits: &Limits, needed: usize) -> usize {
    needed.next_power_of_two().max(piece_bytes(limits)).min(chunk_bytes(limits)).max(needed)
}

/// Whether a copy lasts long enough to repay the events that let it overlap with kernels.
pub fn overlaps(limits: &Limits, bytes: usize) -> bool {
    bytes >= piece_bytes(limits) / 2
}

/// Whether a plain upload is quicker through pinned buffers than through the driver's one thread.
pub fn stages_upload(limits: &Limits, bytes: usize) -> bool {
    bytes >= chunk_bytes(limits) / 32
}

/// A box of samples that follow one another in row-major order.
#[derive(Debug, PartialEq, Eq)]
pub struct Chunk {
    /// The position of the first.
    pub first: usize,
    /// The indices on each of the leading axes. The other axes are whole.
    pub ranges: Vec<Range<usize>>,
}

/// Cuts `shape`, which is not empty, into chunks of up to `most` samples, in order.
pub fn chunks(shape: Shape, most: usize) -> impl Iterator<Item = Chunk> {
    let from = |axis: usize| shape[axis..].iter().product::<usize>();
    let leading = (0..shape.len()).take_while(|&axis| from(axis) > most).count();
    let (len, inner) = (from(0), from(leading));
    let fitting = most / inner;
    let step = if fitting > ALIGNMENT { fitting / ALIGNMENT * ALIGNMENT } else { fitting };
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = Some(next).filter(|&first| first < len)?;
        let start = unravel(&shape[..leading], first / inner);
        let mut ranges: Vec<_> = start.into_iter().map(|index| index..index + 1).collect();
        if let Some(cut) = ranges.last_mut() {
            cut.end = shape[leading - 1].min(cut.start + step);
        }
        next += inner * ranges.last().map_or(1, Range::len);
        Some(Chunk { first, ranges })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(shape: &[usize], most: usize) -> Vec<(usize, Vec<Range<usize>>)> {
        chunks(shape.try_into().unwrap(), most).map(|chunk| (chunk.first, chunk.ranges)).collect()
    }

    #[test]
    fn chunks_are_boxes_in_row_major_order() {
        assert_eq!(cut(&[], 1), [(0, vec![])]);
        assert_eq!(cut(&[2, 3, 4], 24), [(0, vec![])]);
        assert_eq!(
            cut(&[2, 3, 4], 9),
            [
                (0, vec![0..1, 0..2]),
                (8, vec![0..1, 2..3]),
                (12, vec![1..2, 0..2]),
                (20, vec![1..2, 2..3])
            ]
        );
        assert_eq!(cut(&[1, 900], 700), [(0, vec![0..1, 0..512]), (512, vec![0..1, 512..900])]);
    }
}
