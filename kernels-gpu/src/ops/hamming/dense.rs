//! The distances from one code to many of an odd length that lie end to end.
//!
//! The codes are read as one run of vectors, each of which holds parts of at most two. After as many
//! vectors as a code has bytes the parts repeat, so a thread that steps by that period compares all
//! of its vectors with the same bytes. The counts go through shared memory to a thread for each code.

use crate::codes::mask_past;
use crate::index::Divisor;
use crate::pack::{Pack, VECTOR_BYTES};
use core::array::from_fn;
use twinops_device::{Global, Shared, kernels, thread};

/// The steps in a block's tile.
pub const STEPS: usize = 8;
const VECTOR: u32 = VECTOR_BYTES as u32;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DenseArgs {
    pub query: Global<u8>,
    pub codes: Global<u8>,
    pub out: Global<u32>,
    /// In bytes.
    pub out_stride: i64,
    /// Those of a code, which is at least a vector.
    pub bytes: Divisor,
    /// The codes, which make whole vectors.
    pub count: u32,
    /// The vectors in a step: a multiple of `bytes`.
    pub step: u32,
}

/// A vector's differing bits in the code that it starts in, and in the next.
type Counts = [u8; 2];

/// Where a tile keeps a vector's counts. The gaps spread the starts of long codes over the banks.
#[inline]
fn slot(vector: u32) -> u32 {
    vector + vector / 64 * 2
}

pub fn shared_bytes(step: usize) -> usize {
    slot((step * STEPS) as u32) as usize * size_of::<Counts>()
}

/// Counts a thread's vectors, from `first` on in the tile.
///
/// # Safety
/// As for [`distances`], and `first` must be below a step.
#[inline]
unsafe fn count_vectors(args: &DenseArgs, first: u32) {
    let (bytes, tile) = (args.bytes.get(), thread::block_idx_x() * args.step * STEPS as u32);
    let last = args.count / VECTOR * bytes - 1;
    let in_tile = |step: usize| first + step as u32 * args.step;
    let address = |step| args.codes.add((tile + in_tile(step)).min(last) * VECTOR);
    let column = args.bytes.div_rem(first * VECTOR).1;
    let own_bytes = bytes - column;
    // SAFETY: the caller's contract. Vectors past the end are the last one again.
    unsafe {
        let vectors: [_; STEPS] = from_fn(|step| Pack::load(address(step), VECTOR_BYTES, true));
        let query = Pack::of_elements(VECTOR_BYTES, 1, |byte| {
            let place = column + byte as u32;
            args.query.add(if place < bytes { place } else { place - bytes }).load().into()
        });
        let in_next: [_; 4] = from_fn(|word| mask_past(own_bytes.min(VECTOR), word as u32));
        (0..STEPS).for_each(|step| {
            let count = |flip: u32| {
                let differing = |word: usize| vectors[step].0[word] ^ query.0[word];
                (0..4)
                    .map(|word| (differing(word) & (in_next[word] ^ flip)).count_ones())
                    .sum::<u32>()
            };
            let counts = count(u32::MAX) | count(0) << 8;
            Shared::<u16>::base().add(slot(in_tile(step))).store(counts as u16);
        });
    }
}

/// # Safety
/// The arguments must describe tensors on the device, the grid have a block for each tile, and a
/// block have [`shared_bytes`]. The codes must start at a multiple of a vector.
unsafe fn distances(args: &DenseArgs) {
    let (bytes, counts) = (args.bytes.get(), Shared::<u8>::base());
    let codes_per_tile = args.bytes.div_rem(args.step).0 * VECTOR * STEPS as u32;
    let first_code = thread::block_idx_x() * codes_per_tile;
    // SAFETY: the caller's contract, and only the distances of real codes are written.
    unsafe {
        for first in thread::block_stride(args.step) {
            count_vectors(args, first);
        }
        thread::sync_threads();
        let count = |vector, part: u32| u32::from(counts.add(2 * slot(vector) + part).load());
        for code in thread::block_stride(codes_per_tile.min(args.count - first_code)) {
            let start = code * bytes;
            let head = if start.is_multiple_of(VECTOR) { 0 } else { count(start / VECTOR, 1) };
            let vectors = start.div_ceil(VECTOR)..(start + bytes).div_ceil(VECTOR);
            let distance = vectors.fold(head, |sum, vector| sum + count(vector, 0));
            args.out.byte_offset((first_code + code) as i64 * args.out_stride).store(distance);
        }
    }
}

kernels! {
    DenseArgs, threads = 256, resident = 4;
    hamming_dense = distances;
}
