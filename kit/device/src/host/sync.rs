//! Masked exchanges, barriers and fences on the host.

use super::{Position, lane_id, machine};
use crate::instruction::{Shuffle, WARP_SIZE};
use core::panic::Location;

/// A card may run any lane alone, and the simulator always does.
pub fn activemask() -> u32 {
    1 << lane_id()
}

#[track_caller]
pub unsafe fn masked_shuffle(kind: Shuffle, mask: u32, word: u32, operand: u32, width: u32) -> u32 {
    let words = machine().exchange(word, mask, Location::caller());
    kind.source(lane_id(), operand, width).map_or(word, |source| words[source as usize])
}

/// A bit for each lane of `mask` that exists and gives `wanted`.
#[track_caller]
fn lanes_giving(wanted: u32, mask: u32, word: u32) -> u32 {
    let words = machine().exchange(word, mask, Location::caller());
    let Position { thread, threads, .. } = machine().position();
    let lanes = (threads - thread / WARP_SIZE * WARP_SIZE).min(WARP_SIZE) as usize;
    mask & words[..lanes].iter().rev().fold(0, |bits, &word| bits << 1 | u32::from(word == wanted))
}

#[track_caller]
pub unsafe fn masked_ballot(mask: u32, vote: bool) -> u32 {
    lanes_giving(1, mask, vote.into())
}

#[track_caller]
pub unsafe fn match_any(mask: u32, word: u32) -> u32 {
    lanes_giving(word, mask, word)
}

#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    machine().warp_barrier(mask, Location::caller());
}

#[track_caller]
pub unsafe fn sync_threads_count(vote: bool) -> u32 {
    machine().barrier(vote, Location::caller())
}

pub fn device_fence() {
    machine().fence();
}

pub fn system_fence() {
    machine().fence();
}

pub fn nanosleep(_nanos: u32) {
    machine().give_way();
}
