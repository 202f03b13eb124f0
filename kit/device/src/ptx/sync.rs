//! Masked exchanges, barriers and fences, as LLVM's intrinsics, which it knows to be convergent.

use crate::instruction::{Shuffle, WARP_SIZE};
use core::arch::asm;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn laneid() -> u32;
    #[link_name = "llvm.nvvm.activemask"]
    pub safe fn activemask() -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shfl_idx(mask: u32, word: u32, operand: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shfl_up(mask: u32, word: u32, operand: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    fn shfl_down(mask: u32, word: u32, operand: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn shfl_bfly(mask: u32, word: u32, operand: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub fn masked_ballot(mask: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    pub fn match_any(mask: u32, word: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.barrier.cta.red.popc.aligned.all"]
    fn barrier_popc(barrier: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.membar.gl"]
    pub safe fn device_fence();
    #[link_name = "llvm.nvvm.membar.sys"]
    pub safe fn system_fence();
}

pub fn lane_id() -> u32 {
    laneid()
}

pub unsafe fn masked_shuffle(kind: Shuffle, mask: u32, word: u32, operand: u32, width: u32) -> u32 {
    // The bits of a lane that name its group, above the furthest place in a group that may be read.
    let bounds = (WARP_SIZE - width) << 8 | if kind == Shuffle::Up { 0 } else { WARP_SIZE - 1 };
    // SAFETY: the caller's contract.
    unsafe {
        match kind {
            Shuffle::Index => shfl_idx(mask, word, operand, bounds),
            Shuffle::Up => shfl_up(mask, word, operand, bounds),
            Shuffle::Down => shfl_down(mask, word, operand, bounds),
            Shuffle::Xor => shfl_bfly(mask, word, operand, bounds),
        }
    }
}

pub unsafe fn sync_threads_count(vote: bool) -> u32 {
    // SAFETY: the caller's contract. Barrier 0 is that of `sync_threads`.
    unsafe { barrier_popc(0, vote) }
}

pub fn nanosleep(nanos: u32) {
    // SAFETY: only suspends the thread.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanos, options(nostack)) }
}
