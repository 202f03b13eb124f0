//! GatherND on the CPU.
//!
//! A block of tuples is checked and turned into addresses first, and only then copied. The copy
//! thus knows its reads ahead of time, and many can be on their way from memory at once.

mod copy;
mod scalars;

use super::Request;
use crate::cpu::{in_pool, map_ranges, pieces, slice, zeroed_vec};
use crate::layout::space::{Space, step};
use crate::{DType, Result};
use arrayvec::ArrayVec;
use bytemuck::Pod;
use copy::{Move, Slice, TILE};
use rayon::prelude::*;
use std::iter::repeat_n;
use std::ops::Range;
use twinops_kernels::lookup::Lookup;

/// The tuples to resolve at a time.
const BLOCK: usize = 512;
/// The bytes of memory traffic that make it worth waking a thread, and those that a tuple costs.
const GRAIN_BYTES: usize = 1 << 18;
const TUPLE_COST: usize = 16;
/// Scattered slices of this many elements repay sorting, of that many tuples at a time.
const SORTED_SLICE: usize = 16;
const SORTED_TUPLES: usize = 1 << 20;

pub(super) fn run(request: &Request<'_>) -> Result<()> {
    let gather = Gather {
        tuples: request.tuples(),
        lookup: request.indexed.lookup(),
        slice: Slice::new(request.slice(), request.indexed.data, &request.out),
    };
    let (dtype, slice) = (request.indexed.data.dtype(), &gather.slice);
    let in_bounds = match scalars::loop_for(&gather.lookup, dtype.size()) {
        Some(gather_run) if slice.len() == 1 && dtype != DType::Bool => gather.scalars(gather_run),
        _ if slice.is_scattered() && slice.len() >= SORTED_SLICE => gather.in_data_order()?,
        _ => gather.in_tuple_order(),
    };
    // SAFETY: the request borrows the indices, which are on the CPU.
    if in_bounds { Ok(()) } else { Err(unsafe { request.indexed.in_bounds().explain_on_cpu() }) }
}

/// A request's addresses. It lives only while the request borrows the tensors.
struct Gather {
    tuples: Space<3>,
    lookup: Lookup,
    slice: Slice,
}

impl Gather {
    /// The tuples that make it worth waking a thread.
    fn grain(&self) -> usize {
        GRAIN_BYTES / (self.slice.len() * self.slice.element_cost()).max(TUPLE_COST)
    }

    /// As [`in_tuple_order`](Self::in_tuple_order), for slices of one element.
    fn scalars(&self, gather_run: scalars::Loop) -> bool {
        let gather = |range| {
            let (mut in_bounds, strides) = (true, self.tuples.inner().strides);
            self.tuples.for_each_run(range, |first, len| {
                // SAFETY: the loop is for this lookup, and no other thread has these tuples.
                in_bounds &= unsafe { gather_run(&self.lookup, first, strides, len) };
            });
            in_bounds
        };
        map_ranges(self.tuples.len(), self.grain(), gather, |a, b| a && b)
    }

    /// Returns whether every index is in bounds.
    fn in_tuple_order(&self) -> bool {
        let gather = |range: Range<usize>| {
            let mut moves = ArrayVec::<Move, BLOCK>::new();
            moves.extend(repeat_n([0; 2], range.len().min(BLOCK)));
            pieces(range, BLOCK).all(|block| {
                let moves = &mut moves[..block.len()];
                // SAFETY: the moves are resolved, and no other thread has these tuples.
                self.resolve(block, moves).then(|| unsafe { self.slice.copy(moves) }).is_some()
            })
        };
        map_ranges(self.tuples.len(), self.grain(), gather, |a, b| a && b)
    }

    /// As [`in_tuple_order`](Self::in_tuple_order), but slices that share cache lines of the data
    /// are copied together.
    fn in_data_order(&self) -> Result<bool> {
        let mut moves = zeroed_vec::<Move>(self.tuples.len().min(SORTED_TUPLES))?;
        for round in pieces(0..self.tuples.len(), SORTED_TUPLES) {
            let moves = &mut moves[..round.len()];
            if !self.resolve(round, moves) {
                return Ok(false);
            }
            if size_of_val(moves) < GRAIN_BYTES || crate::cpu::thread_count() == 1 {
                moves.sort_unstable_by_key(|&[_, source]| source);
            } else {
                in_pool(|| moves.par_sort_unstable_by_key(|&[_, source]| source));
            }
            // SAFETY: the moves are resolved, and the ranges are disjoint.
            let copy = |range| unsafe { self.slice.copy(&moves[range]) };
            map_ranges(moves.len(), self.grain().max(TILE), copy, |(), ()| ());
        }
        Ok(true)
    }

    /// Writes the move of each tuple in `range`, and returns whether all are in bounds.
    fn resolve(&self, range: Range<usize>, mut moves: &mut [Move]) -> bool {
        let mut in_bounds = true;
        self.tuples.for_each_run(range, |first, len| {
            let run = moves.split_off_mut(..len).expect("there is a move for each tuple");
            // SAFETY: the run is one of the tuples', and the type is that of the indices.
            in_bounds &= unsafe {
                match self.lookup.wide {
                    true => self.resolve_run::<i64>(first, run),
                    false => self.resolve_run::<i32>(first, run),
                }
            };
        });
        in_bounds
    }

    /// # Safety
    /// A run of tuples as long as `moves` must start at `first`, with indices of type `Index`.
    unsafe fn resolve_run<Index: Pod + Into<i64>>(
        &self,
        first: [usize; 3],
        moves: &mut [Move],
    ) -> bool {
        let (lookup, strides) = (&self.lookup, self.tuples.inner().strides);
        // SAFETY: the caller's contract, and each component is below the depth.
        let follow =
            |source, tuple, component| unsafe { follow::<Index>(lookup, source, tuple, component) };
        // A loop for each component has its length and stride in registers.
        let mut write_all = || {
            for (number, addresses) in moves.iter_mut().enumerate() {
                let [target, batch, tuple] = step(first, strides, number);
                *addresses =
                    [target, if lookup.depth == 0 { batch } else { follow(batch, tuple, 0)? }];
            }
            for component in 1..lookup.depth as usize {
                for (number, [_, source]) in moves.iter_mut().enumerate() {
                    *source = follow(*source, step(first, strides, number)[2], component)?;
                }
            }
            Some(())
        };
        write_all().is_some()
    }
}

/// Moves `source` by one index of the tuple at that address, if it is in bounds.
///
/// # Safety
/// The tuple must be one of the indices', which are of type `Index`, and have that component.
#[inline(always)]
unsafe fn follow<Index: Pod + Into<i64>>(
    lookup: &Lookup,
    source: usize,
    tuple: usize,
    component: usize,
) -> Option<usize> {
    let [address] = step([tuple], [lookup.index_stride as isize], component);
    // SAFETY: the caller's contract.
    let index = unsafe { slice::<Index>(address, 1) }[0];
    Some(source.wrapping_add_signed(lookup.offset(component, index.into())? as isize))
}
