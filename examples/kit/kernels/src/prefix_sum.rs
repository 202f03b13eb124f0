//! Running sums, which wrap. One kernel sums each tile, and the other scans each from its offset.

use core::array::from_fn;
use twinops_device::{In, Out, block, kernel, shared, thread};

pub const THREADS: usize = 256;
/// The elements of a thread. An odd number spreads them over the banks of shared memory.
const RUN: usize = 15;
pub const TILE: usize = THREADS * RUN;

/// Within a tile, neighbouring threads take neighbouring elements.
#[inline]
fn striped(nth: usize) -> usize {
    nth * THREADS + thread::thread_idx_x() as usize
}

#[inline]
fn load_striped(x: In<i32>) -> [i32; RUN] {
    from_fn(|nth| x.get(thread::block_idx_x() as usize * TILE + striped(nth)).unwrap_or(0))
}

/// # Safety
/// The grid must have a block of `THREADS` along x for each tile, and no other dimension.
#[kernel(max_threads = THREADS as u32)]
pub unsafe fn sum_tiles(x: In<i32>, sums: Out<i32>) {
    let sum = load_striped(x).into_iter().fold(0, i32::wrapping_add);
    // SAFETY: every thread of the block is here, and one of them writes its sum.
    unsafe {
        let sum = block::reduce(sum, i32::wrapping_add);
        if thread::thread_idx_x() == 0 {
            sums.slot(thread::block_idx_x() as usize).set(sum);
        }
    }
}

/// `ends` has the running sum at the end of each tile but the last.
///
/// # Safety
/// As for `sum_tiles`.
#[kernel(max_threads = THREADS as u32)]
pub unsafe fn scan_tiles(x: In<i32>, ends: In<i32>, out: Out<i32>) {
    let (tile, block) = (shared![i32; TILE], thread::block_idx_x() as usize);
    let cell = |index: usize| tile.add(index as u32);
    let own = |nth| cell(thread::thread_idx_x() as usize * RUN + nth);
    let values = load_striped(x);
    // SAFETY: between two barriers, each cell and each element is one thread's.
    unsafe {
        (0..RUN).for_each(|nth| cell(striped(nth)).store(values[nth]));
        thread::sync_threads();
        let run: [i32; RUN] = from_fn(|nth| own(nth).load());
        let before =
            block::exclusive_scan(run.into_iter().fold(0, i32::wrapping_add), i32::wrapping_add);
        let mut sum = before
            .unwrap_or(0)
            .wrapping_add(block.checked_sub(1).map_or(0, |earlier| ends.at(earlier)));
        (0..RUN).for_each(|nth| {
            sum = sum.wrapping_add(run[nth]);
            own(nth).store(sum);
        });
        thread::sync_threads();
        for nth in (0..RUN).filter(|&nth| block * TILE + striped(nth) < out.len()) {
            out.slot(block * TILE + striped(nth)).set(cell(striped(nth)).load());
        }
    }
}
