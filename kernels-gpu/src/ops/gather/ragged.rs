//! Slices that are each one run of bytes, of any length and alignment.
//!
//! A slice's units are the aligned vectors of the output that lie within it, whose bytes are loaded
//! from wherever they are. Where two slices of a tile meet in the output, their ends make one more
//! vector. Any other end goes in pieces of 1, 2, 4 and 8 bytes.

use super::{GatherArgs, Route, Tile};
use crate::pack::{Pack, VECTOR_BYTES};
use crate::walk::Share;
use core::array::from_fn;
use core::hint::select_unpredictable as select;
use twinops_device::{Global, kernels, thread};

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

/// Copies the vector in which one slice ends and the next begins.
///
/// # Safety
/// The routes must be those of slices of `len` bytes, at least a vector, that meet in the output.
#[inline]
unsafe fn copy_joint(earlier: Route, later: Route, len: u32) {
    let dropped = head(later);
    if dropped == 0 {
        return;
    }
    // SAFETY: the caller's contract, and the vector lies within the two slices.
    unsafe {
        let ends = [load(earlier, len - VECTOR, VECTOR_BYTES), load(later, 0, VECTOR_BYTES)];
        let words: [u32; 8] = from_fn(|word| ends[word / 4].0[word % 4]);
        let words: [u32; 6] = from_fn(|i| select(dropped & 8 == 0, words[i], words[i + 2]));
        let words: [u32; 5] = from_fn(|i| select(dropped & 4 == 0, words[i], words[i + 1]));
        let pair = |i: usize| u64::from(words[i]) | u64::from(words[i + 1]) << 32;
        let joint: [u32; 4] = from_fn(|i| (pair(i) >> (dropped % 4 * 8)) as u32);
        Global::new(later[0] + u64::from(dropped) - u64::from(VECTOR)).store(joint);
    }
}

/// # Safety
/// As for [`gather`](super::gather), but for alignment. A slice must be contiguous in the output and
/// the data, and be at least a vector.
unsafe fn gather(args: &GatherArgs) {
    // SAFETY: the caller's contract. The data is read only where a route has been checked.
    unsafe {
        let Tile { routes, tuples, first_unit, units } = args.route_tile();
        let len = args.unit_count * VECTOR + args.spare_bytes;
        let load_unit = |item| {
            let (tuple, unit) = args.units_per_chunk.div_rem(item);
            let route = routes.add(tuple).load();
            // A long head leaves room for one unit fewer.
            let (start, last) = (head(route) + (first_unit + unit) * VECTOR, len - VECTOR);
            (
                start <= last,
                Global::new(route[0]).add(start),
                load(route, start.min(last), VECTOR_BYTES),
            )
        };
        Share::ALONE.stream::<UNROLL, _>(tuples * units, load_unit, |(exists, to, unit)| {
            if exists {
                unit.store(to, VECTOR_BYTES);
            }
        });
        // The tile's last slice is paired with its first.
        for tuple in thread::block_stride(if first_unit == 0 { tuples } else { 0 }) {
            let next = if tuple + 1 < tuples { tuple + 1 } else { 0 };
            let (earlier, later) = (routes.add(tuple).load(), routes.add(next).load());
            if earlier[0] + u64::from(len) == later[0] {
                copy_joint(earlier, later, len);
            } else {
                copy_end(earlier, len, true);
                copy_end(later, len, false);
            }
        }
    }
}

kernels! {
    GatherArgs, threads = 128, resident = 8;
    gather_ragged = gather;
}
