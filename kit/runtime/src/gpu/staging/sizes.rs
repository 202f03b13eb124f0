//! How large the staging buffers are, and how many are in flight.

use crate::Limits;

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
