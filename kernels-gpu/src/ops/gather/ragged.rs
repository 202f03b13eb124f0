//! Slices that are each one run of bytes, of any length and alignment.
//!
//! A slice's units are the aligned vectors of the output that lie within it, whose bytes are loaded
//! from wherever they are. Its two ends, of under a vector each, go in pieces of 1, 2, 4 and 8 bytes.

use super::{GatherArgs, Route, Tile};
use crate::pack::{Pack, VECTOR_BYTES};
use crate::walk::Share;
use core::array::from_fn;
use twinops_device::{Global, kernels, thread};

/// A slice this long holds an aligned vector, wherever it starts.
pub const FEWEST_BYTES: usize = 2 * VECTOR_BYTES;
const VECTOR: u32 = VECTOR_BYTES as u32;
const UNROLL: usize = 4;

/// The bytes of a slice that come before its first unit.
#[inline]
fn head([to, _]: Route) -> u32 {
    (to as u32).wrapping_neg() % VECTOR
}

/// # Safety
/// Unless the tuple is bad, the bytes must be within its slice.
#[inline]
unsafe fn load([_, from]: Route, start: u32, bytes: usize) -> Pack {
    let first = Global::<u8>::new(from).add(start);
    // SAFETY: the caller's contract.
    unsafe {
        match bytes {
            _ if from == 0 => Pack::default(),
            1 | 2 => Pack::of_elements(bytes, 1, |byte| first.add(byte as u32).load().into()),
            _ => Pack::load(first, bytes, false),
        }
    }
}

/// # Safety
/// The route must be that of a slice of `len` bytes, which is at least a vector.
#[inline]
unsafe fn copy_end(route: Route, len: u32, is_tail: bool) {
    let bytes = if is_tail { (len - head(route)) % VECTOR } else { head(route) };
    // The pieces grow from the slice's edge inwards, which leaves each aligned in the output.
    let start = |size: u32| {
        let smaller_pieces = bytes & (size - 1);
        if is_tail { len - smaller_pieces - size } else { smaller_pieces }
    };
    // SAFETY: every piece is within a vector of the slice's edge, whether or not it is stored.
    unsafe {
        let pieces: [_; 4] = from_fn(|bit| load(route, start(1 << bit), 1 << bit));
        (0..4).for_each(|bit| {
            if bytes & 1 << bit != 0 {
                pieces[bit].store(Global::new(route[0]).add(start(1 << bit)), 1 << bit);
            }
        });
    }
}

/// # Safety
/// As for [`gather`](super::gather), but for alignment. A slice must be contiguous in the output and
/// the data, and have at least [`FEWEST_BYTES`].
unsafe fn gather(args: &GatherArgs) {
    // SAFETY: the caller's contract. The data is read only where a route has been checked.
    unsafe {
        let Tile { routes, tuples, first_unit, units } = args.route_tile();
        let load_unit = |item| {
            let (tuple, unit) = args.units_per_chunk.div_rem(item);
            let (route, unit) = (routes.add(tuple).load(), first_unit + unit);
            // A long head leaves room for one unit fewer.
            let last = args.unit_count - 1 - u32::from(head(route) > args.spare_bytes);
            let start = head(route) + unit.min(last) * VECTOR;
            (unit <= last, Global::new(route[0]).add(start), load(route, start, VECTOR_BYTES))
        };
        Share::ALONE.stream::<UNROLL, _>(tuples * units, load_unit, |(exists, to, unit)| {
            if exists {
                unit.store(to, VECTOR_BYTES);
            }
        });
        let len = args.unit_count * VECTOR + args.spare_bytes;
        for end in thread::block_stride(if first_unit == 0 { 2 * tuples } else { 0 }) {
            copy_end(routes.add(end / 2).load(), len, end % 2 == 1);
        }
    }
}

kernels! {
    GatherArgs, threads = 128, resident = 8;
    gather_ragged = gather;
}
