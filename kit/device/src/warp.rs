//! Exchanges between the lanes of a warp.
//!
//! A function with a `mask` is called by the lanes whose bits that has, and the others by the whole
//! warp. Lanes past the end of a block are not waited for. Only [`sync_warp`] orders memory.
//!
//! The `warp_shuffle` functions cut the warp into groups of `width` lanes, and panic unless that is
//! a power of two up to 32. They return the value that was read and `true`, or the caller's own and
//! `false` if the lane to read is out of range. A value from a lane outside `mask` is arbitrary.

#[doc(hidden)]
pub use crate::form::and_popc_16x8x256;
pub use crate::form::{ballot, shuffle, shuffle_xor};
use crate::instruction::Shuffle;
pub use crate::instruction::WARP_SIZE;
use crate::{form, thread};
use bytemuck::{Pod, bytes_of, bytes_of_mut};

const ALL: u32 = u32::MAX;

/// This thread's place in its warp.
#[inline]
pub fn lane_id() -> u32 {
    form::lane_id()
}

/// [`lane_id`] in a one-dimensional block, where it can share a register with the thread's index.
#[inline]
pub fn lane_id_1d() -> u32 {
    thread::thread_idx_x() % WARP_SIZE
}

/// The lanes that happen to run together with this one. In the simulator that is this lane alone.
#[inline]
pub fn activemask() -> u32 {
    form::activemask()
}

/// Waits for the lanes of `mask`, and orders their memory accesses.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller's contract.
    unsafe { form::sync_warp(mask) }
}

/// Up to four bytes as a word.
#[inline]
fn word(bytes: &[u8]) -> u32 {
    let mut word = [0; 4];
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_le_bytes(word)
}

#[inline]
#[track_caller]
unsafe fn exchange<T: Pod>(
    kind: Shuffle,
    mask: u32,
    mut value: T,
    operand: u32,
    width: u32,
) -> (T, bool) {
    assert!(width.is_power_of_two() && width <= WARP_SIZE, "a width is a power of two up to 32");
    for bytes in bytes_of_mut(&mut value).chunks_mut(4) {
        // SAFETY: the caller's contract.
        let read = unsafe { form::masked_shuffle(kind, mask, word(bytes), operand, width) };
        bytes.copy_from_slice(&read.to_le_bytes()[..bytes.len()]);
    }
    (value, kind.source(lane_id(), operand, width).is_some())
}

/// The `value` of lane `index % width` of this lane's group.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_shuffle_idx<T: Pod>(mask: u32, value: T, index: u32, width: u32) -> (T, bool) {
    // SAFETY: the caller's contract.
    unsafe { exchange(Shuffle::Index, mask, value, index, width) }
}

/// The `value` of the lane `delta` before this one in its group.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_shuffle_up<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: the caller's contract.
    unsafe { exchange(Shuffle::Up, mask, value, delta, width) }
}

/// The `value` of the lane `delta` after this one in its group.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_shuffle_down<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: the caller's contract.
    unsafe { exchange(Shuffle::Down, mask, value, delta, width) }
}

/// The `value` of the lane whose number differs in `bits`, unless that is in a later group.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_shuffle_xor<T: Pod>(mask: u32, value: T, bits: u32, width: u32) -> (T, bool) {
    // SAFETY: the caller's contract.
    unsafe { exchange(Shuffle::Xor, mask, value, bits, width) }
}

/// A bit for each lane of `mask` whose `predicate` is true.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: the caller's contract.
    unsafe { form::masked_ballot(mask, predicate) }
}

/// Whether `predicate` is true in every lane of `mask`.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller's contract.
    unsafe { form::masked_ballot(mask, !predicate) == 0 }
}

/// Whether `predicate` is true in any lane of `mask`.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller's contract.
    unsafe { form::masked_ballot(mask, predicate) != 0 }
}

/// A bit for each lane of `mask` whose `value` has the same bits as this one's.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_match_any<T: Pod>(mask: u32, value: T) -> u32 {
    let mut same = mask;
    for bytes in bytes_of(&value).chunks(4) {
        // SAFETY: the caller's contract.
        same &= unsafe { form::match_any(mask, word(bytes)) };
    }
    same
}

/// The lanes of `mask`, if `value` has the same bits in all of them.
///
/// # Safety
/// `mask` must have this lane, and all its lanes must reach this same call with the same `mask`.
#[inline]
#[track_caller]
pub unsafe fn warp_match_all<T: Pod>(mask: u32, value: T) -> Option<u32> {
    // SAFETY: the caller's contract.
    let (same, all) = unsafe { (warp_match_any(mask, value), form::masked_ballot(mask, true)) };
    (same == all).then_some(all)
}

/// The lanes of this warp: 32, unless it is the short last one of its block.
#[inline]
pub(crate) fn len() -> u32 {
    (thread::block_len() - thread::rank() / WARP_SIZE * WARP_SIZE).min(WARP_SIZE)
}

/// [`scan`] over the first `count` lanes. The others call it too, and keep their values.
#[inline]
#[track_caller]
pub(crate) unsafe fn scan_first<T: Pod>(
    count: u32,
    mut value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    for bit in 0..WARP_SIZE.ilog2() {
        // SAFETY: the caller's contract.
        let (earlier, exists) = unsafe { warp_shuffle_up(ALL, value, 1 << bit, WARP_SIZE) };
        if exists && (count == WARP_SIZE || lane_id() < count) {
            value = combine(earlier, value);
        }
    }
    value
}

/// Gives each lane the values of the lanes up to and including it, combined in their order.
/// `combine` should be associative. The grouping is fixed, so float sums repeat to the bit.
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    // SAFETY: the caller's contract.
    unsafe { scan_first(WARP_SIZE, value, combine) }
}

/// As [`scan`], but without the lane's own value, so lane 0 gets `None`.
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn exclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    // SAFETY: the caller's contract.
    let (earlier, exists) = unsafe { warp_shuffle_up(ALL, scan(value, combine), 1, WARP_SIZE) };
    exists.then_some(earlier)
}

/// Gives every lane the values of all lanes, combined as by [`scan`].
///
/// # Safety
/// Every lane of the warp must reach this same call.
#[inline]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    // SAFETY: the caller's contract.
    unsafe { warp_shuffle_idx(ALL, scan(value, combine), len() - 1, WARP_SIZE).0 }
}
