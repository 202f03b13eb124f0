//! A reduction of `u64`s in dynamic shared memory, for one-dimensional blocks of whole warps.
//! [`block::reduce`](crate::block::reduce) takes any type and any block.

use crate::warp::{self, WARP_SIZE};
use crate::{Shared, thread};

/// The shared memory that [`block`] uses, from its start.
pub const SHARED_BYTES: usize = WARP_SIZE as usize * size_of::<u64>();

/// [`warp::shuffle_xor`], of 64 bits.
///
/// # Safety
/// The whole warp must call it.
#[inline]
pub unsafe fn shuffle_xor_wide(value: u64, mask: u32) -> u64 {
    // SAFETY: the caller's contract.
    let [low, high] =
        [value, value >> 32].map(|half| unsafe { warp::shuffle_xor(half as u32, mask) });
    low as u64 | (high as u64) << 32
}

/// Combines a value from each lane. Every lane gets the result.
///
/// # Safety
/// The whole warp must call it.
#[inline]
unsafe fn warp(mut value: u64, combine: impl Fn(u64, u64) -> u64) -> u64 {
    for mask in [16, 8, 4, 2, 1] {
        // SAFETY: the caller's contract.
        value = combine(value, unsafe { shuffle_xor_wide(value, mask) });
    }
    value
}

/// Combines a value from each thread, with 0 as the identity. Only thread 0 gets the result.
///
/// # Safety
/// The whole block must call it, and have [`SHARED_BYTES`] to spare.
#[inline]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn block(value: u64, combine: impl Fn(u64, u64) -> u64 + Copy) -> Option<u64> {
    let (thread, lane) = (thread::thread_idx_x(), warp::lane_id_1d());
    let partials = Shared::<u64>::base();
    // SAFETY: the caller's contract. One slot is written for each warp, and only those are read.
    unsafe {
        let partial = warp(value, combine);
        if lane == 0 {
            partials.add(thread / WARP_SIZE).store(partial);
        }
        thread::sync_threads();
        let in_use = lane < thread::block_dim_x() / WARP_SIZE;
        let partial = if in_use { partials.add(lane).load() } else { 0 };
        // So that the memory can be used again.
        thread::sync_threads();
        if thread >= WARP_SIZE {
            return None;
        }
        Some(warp(partial, combine)).filter(|_| thread == 0)
    }
}
