//! The distance between two whole tensors.

use crate::codes::distance;
use crate::pack::{Pack, VECTOR_BYTES};
use crate::tally::Cells;
use crate::walk::{Share, Walk};
use twinops_device::{Global, kernels, reduce};

pub const UNROLL: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TotalArgs {
    pub walk: Walk<2>,
    pub element_size: u32,
    pub out: Cells,
    /// Whether one block does all the work, and so stores the total with no need to clear it first.
    pub overwrite: bool,
}

/// # Safety
/// The walk must be over elements of that size in 16-byte packs, and a block have
/// [`reduce::SHARED_BYTES`]. `out` must be an int, initialised unless it is overwritten.
unsafe fn total(args: &TotalArgs) {
    let TotalArgs { walk, element_size, out, overwrite } = args;
    let mut sum = 0;
    let mut add = |[x, y]: [Pack; 2]| sum += distance(x, y) as u64;
    // SAFETY: the caller's contract.
    unsafe {
        let packs = |at: [_; 2], aligned| at.map(|at| Pack::load(at, VECTOR_BYTES, aligned));
        let single = |at: Global<u8>| Pack::of_bits(at.load_sized(*element_size));
        walk.stream_packs::<UNROLL, _>(Share::of_grid(), packs, &mut add);
        Share::of_grid().stream::<UNROLL, _>(
            walk.singles,
            |i| walk.single(i).map(single),
            &mut add,
        );
        match reduce::block(sum, u64::wrapping_add) {
            Some(total) if *overwrite => out.first.store_sized(out.size, total),
            Some(total) => out.add(0, total),
            None => {}
        }
    }
}

kernels! {
    TotalArgs, threads = 512, resident = 2;
    hamming_total = total;
}
