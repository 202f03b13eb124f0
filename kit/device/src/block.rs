//! Scans and reductions over a block of any shape, of any plain type of up to 256 bytes.
//!
//! Values are combined in the order of the threads, so `combine` need only be associative. The
//! grouping is fixed, so float sums repeat to the bit. Each call is also a barrier, and uses static
//! shared memory of its own: 512 bytes for a type of up to 8 bytes, 2 KB up to 32, and 16 KB beyond.

use crate::memory::Shared;
use crate::thread;
use crate::warp::{self, WARP_SIZE};
use bytemuck::Pod;

/// Two arrays with a slot for each warp. With two, a call's last reads need no barrier after them.
#[inline]
fn slots<T: Pod>() -> [Shared<T>; 2] {
    const { assert!(size_of::<T>() <= 256 && align_of::<T>() <= 16, "too large for a block scan") };
    let (bytes, slot_bytes) = match size_of::<T>() {
        ..=8 => (crate::shared![u8; 64 * 8], 8),
        9..=32 => (crate::shared![u8; 64 * 32], 32),
        _ => (crate::shared![u8; 64 * 256], 256),
    };
    [bytes.cast(), bytes.add(WARP_SIZE * slot_bytes).cast()]
}

#[inline]
fn warp_count() -> u32 {
    thread::block_len().div_ceil(WARP_SIZE)
}

/// The scan within this warp, and an array of the scan of the warps' totals.
#[inline]
#[track_caller]
unsafe fn scan_warps<T: Pod>(value: T, combine: &impl Fn(T, T) -> T) -> (T, Shared<T>) {
    let [totals, scanned] = slots();
    let (warp, lane) = (thread::rank() / WARP_SIZE, warp::lane_id());
    // SAFETY: the whole block is here. Each slot has one writer, and is read after a barrier.
    unsafe {
        let within = warp::scan(value, combine);
        if lane == warp::len() - 1 {
            totals.add(warp).store(within);
        }
        thread::sync_threads();
        if warp == 0 {
            let has_slot = lane < warp_count();
            let total = if has_slot { totals.add(lane).load() } else { T::zeroed() };
            let total = warp::scan_first(warp_count(), total, combine);
            if has_slot {
                scanned.add(lane).store(total);
            }
        }
        thread::sync_threads();
        (within, scanned)
    }
}

/// Gives every thread the values of all threads, combined.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    // SAFETY: the caller's contract, and every warp's slot is written.
    unsafe { scan_warps(value, &combine).1.add(warp_count() - 1).load() }
}

/// Gives each thread the values of the threads up to and including it, combined.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    // SAFETY: the caller's contract, and every warp's slot is written.
    unsafe {
        let (within, scanned) = scan_warps(value, &combine);
        match thread::rank() / WARP_SIZE {
            0 => within,
            warp => combine(scanned.add(warp - 1).load(), within),
        }
    }
}

/// As [`scan`], but without the thread's own value, so thread 0 gets `None`.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn exclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    // SAFETY: the caller's contract, and every warp's slot is written.
    unsafe {
        let (within, scanned) = scan_warps(value, &combine);
        let (earlier, exists) = warp::warp_shuffle_up(u32::MAX, within, 1, WARP_SIZE);
        match thread::rank() / WARP_SIZE {
            0 => exists.then_some(earlier),
            warp => {
                let before = scanned.add(warp - 1).load();
                Some(if exists { combine(before, earlier) } else { before })
            }
        }
    }
}
