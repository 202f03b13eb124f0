//! Slices of one small element. Checking a tuple then costs as much as fetching it, so one loop does
//! both, and the checks run while earlier fetches are on their way.

use super::follow;
use crate::cpu::{prefetch, slice, slice_mut};
use crate::layout::space::step;
use bytemuck::Pod;
use twinops_kernels::lookup::Lookup;

/// The tuples between asking for an element and copying it.
const AHEAD: usize = 32;

/// Gathers a run of tuples, given its first addresses, strides and length. Returns whether every
/// index is in bounds.
pub(super) type Loop = unsafe fn(&Lookup, [usize; 3], [isize; 3], usize) -> bool;

/// `None` for an unusual depth.
pub(super) fn loop_for(lookup: &Lookup, element_size: usize) -> Option<Loop> {
    fn of_depth<Index: Pod + Into<i64>, Bits: Pod>(depth: u32) -> Option<Loop> {
        let loops: [Loop; 3] =
            [gather::<Index, Bits, 1>, gather::<Index, Bits, 2>, gather::<Index, Bits, 3>];
        loops.get((depth as usize).checked_sub(1)?).copied()
    }
    fn of_bits<Bits: Pod>(&Lookup { wide, depth, .. }: &Lookup) -> Option<Loop> {
        if wide { of_depth::<i64, Bits>(depth) } else { of_depth::<i32, Bits>(depth) }
    }
    match element_size {
        1 => of_bits::<u8>(lookup),
        2 => of_bits::<u16>(lookup),
        4 => of_bits::<u32>(lookup),
        _ => of_bits::<u64>(lookup),
    }
}

/// # Safety
/// The run must be one of a request's tuples, on the CPU, with these types and depth, and nothing
/// else may use its part of the output.
unsafe fn gather<Index: Pod + Into<i64>, Bits: Pod, const DEPTH: usize>(
    &lookup: &Lookup,
    first: [usize; 3],
    strides: [isize; 3],
    len: usize,
) -> bool {
    let resolve = |number: usize| {
        let [_, batch, tuple] = step(first, strides, number);
        // SAFETY: the caller's contract.
        let step =
            |source, component| unsafe { follow::<Index>(&lookup, source, tuple, component) };
        (0..DEPTH).try_fold(batch, step)
    };
    // SAFETY: the caller's contract, and the source was resolved.
    let copy = |number: usize, source: usize| unsafe {
        slice_mut::<Bits>(step(first, strides, number)[0], 1)[0] = slice(source, 1)[0];
    };
    let mut sources = [0; AHEAD];
    for number in 0..len {
        let Some(source) = resolve(number) else { return false };
        prefetch(source);
        let earlier = std::mem::replace(&mut sources[number % AHEAD], source);
        if number >= AHEAD {
            copy(number - AHEAD, earlier);
        }
    }
    (len.saturating_sub(AHEAD)..len).for_each(|number| copy(number, sources[number % AHEAD]));
    true
}
