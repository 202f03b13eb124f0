//! The kernels that find the extremes of 32- and 64-bit elements.

use crate::keys::{Extremes, KeyRange, Order};
use crate::pack::{Pack, VECTOR_BYTES};
use crate::walk::{Share, Walk};
use twinops_device::{Global, kernels};

pub const UNROLL: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RangeArgs {
    pub walk: Walk<1>,
    pub order: Order,
    pub out: Global<Extremes>,
    /// The elements that take part, in the kernels that select.
    pub among: KeyRange,
}

/// # Safety
/// The walk must be over elements of `SIZE` bytes in 16-byte packs, and [`Extremes::publish`] be callable.
unsafe fn find_range<const SIZE: usize, const SELECTS: bool>(args: &RangeArgs) {
    let RangeArgs { walk, order, out, among } = args;
    let key = |bits| if SIZE == 4 { order.narrow_key(bits as u32).into() } else { order.key(bits) };
    let (mut min, mut max) = (u64::MAX >> (64 - 8 * SIZE), 0);
    let mut note = |bits| {
        if !SELECTS || among.contains(key(bits)) {
            (min, max) = (min.min(key(bits)), max.max(key(bits)));
        }
    };
    // SAFETY: the caller's contract.
    unsafe {
        walk.stream_packs::<UNROLL, _>(
            Share::of_grid(),
            |[at], aligned| Pack::load(at, VECTOR_BYTES, aligned),
            |pack| (0..VECTOR_BYTES / SIZE).for_each(|nth| note(pack.element(nth, SIZE))),
        );
        let single = |i| walk.single(i)[0].load_sized(SIZE as u32);
        Share::of_grid().stream::<UNROLL, _>(walk.singles, single, note);
        Extremes::of(min, max).publish(*out);
    }
}

kernels! {
    RangeArgs, threads = 256, resident = 5;
    histogram_range_32 = find_range::<4, false>;
    histogram_range_64 = find_range::<8, false>;
}

kernels! {
    RangeArgs, threads = 256, resident = 4;
    histogram_range_among_32 = find_range::<4, true>;
    histogram_range_among_64 = find_range::<8, true>;
}
