//! Scatters on the CPU. The tuples are sorted by their slice, and each slice is one thread's.

use super::Request;
use crate::Result;
use crate::common::fold::{Lanes, MOST_LANES};
use crate::cpu::{
    CACHE_LINE, in_pool, load_sized, map_ranges, pieces, prefetch, slice_mut, streaming,
    thread_count, zeroed_vec,
};
use crate::layout::space::step;
use rayon::prelude::*;
use std::ops::Range;
use twinops_kernels::dtype::extend_int;

/// The tuples, or the updates, that make it worth waking a thread.
const GRAIN: usize = 1 << 14;
/// How many tuples ahead to ask for updates.
const AHEAD: usize = 8;

/// A tuple's offset into the data, and its number.
type Member = [isize; 2];

pub(super) fn run(
    request @ Request { slice, folding, keeps_last, .. }: &Request<'_>,
) -> Result<()> {
    let members = sorted_members(request)?;
    if slice.len() == 0 {
        return Ok(());
    }
    let (updates, line, size) = (request.tuples_of(1), slice.inner(), folding.dtype.size());
    let address = |member: &Member| match updates.axes.len() {
        1 => step(updates.origins, updates.inner().strides, member[1] as usize)[0],
        _ => updates.addresses(member[1] as usize)[0],
    };
    let combine = |folds: &mut Lanes,
                   group: Range<usize>,
                   [data, offset]: [usize; 2],
                   len: usize| {
        let data = data.wrapping_add_signed(members[group.start][0]);
        folds.reset(len);
        // SAFETY: the indices are in bounds, and no other thread has these elements of the data.
        unsafe {
            if !keeps_last {
                folds.add(data, line.strides[0], len, 0);
            }
            for member in if *keeps_last { group.end - 1 } else { group.start }..group.end {
                if let Some(coming) = members.get(member + AHEAD) {
                    streaming::prefetch(
                        address(coming).wrapping_add(offset),
                        (len * size).min(8 * CACHE_LINE),
                    );
                    prefetch(slice.origins[0].wrapping_add_signed(coming[0]));
                }
                folds.add(address(&members[member]).wrapping_add(offset), line.strides[1], len, 0);
            }
            folds.write(data, line.strides[0], len, size);
        }
    };
    // A range takes the groups that start in it.
    let starts_group = |member: usize| member == 0 || members[member - 1][0] != members[member][0];
    let of_members = |range: Range<usize>, elements: Range<usize>| {
        let mut folds = Lanes::new(*folding);
        for start in range.filter(|&member| starts_group(member)) {
            let end = (start + 1..members.len())
                .find(|&member| starts_group(member))
                .unwrap_or(members.len());
            slice.for_each_run(elements.clone(), |first, len| {
                for part in pieces(0..len, MOST_LANES) {
                    combine(
                        &mut folds,
                        start..end,
                        step(first, line.strides, part.start),
                        part.len(),
                    );
                }
            });
        }
    };
    if slice.len() > members.len().max(GRAIN) {
        map_ranges(
            slice.len(),
            GRAIN,
            |elements| of_members(0..members.len(), elements),
            |(), ()| (),
        );
    } else {
        let grain = (4 * GRAIN / slice.len()).min(GRAIN);
        map_ranges(members.len(), grain, |range| of_members(range, 0..slice.len()), |(), ()| ());
    }
    Ok(())
}

fn sorted_members(request: &Request<'_>) -> Result<Vec<Member>> {
    let (tuples, lookup, dtype) =
        (request.tuples_of(0), request.indexed.lookup(), request.indexed.indices.dtype());
    let mut members = zeroed_vec::<Member>(tuples.len())?;
    let first_member = members.as_mut_ptr().expose_provenance();
    let follow = |tuple: usize| {
        (0..lookup.depth as usize).try_fold(0, |offset, component| {
            let [address] = step([tuple], [lookup.index_stride as isize], component);
            // SAFETY: the request borrows the indices, which are on the CPU.
            let index = extend_int(dtype, unsafe { load_sized(address, dtype.size()) });
            Some(offset + lookup.offset(component, index as i64)? as isize)
        })
    };
    let resolve = |range: Range<usize>| {
        // SAFETY: the ranges are disjoint parts of the members.
        let own = unsafe {
            slice_mut::<Member>(first_member + range.start * size_of::<Member>(), range.len())
        };
        let (mut own, mut in_bounds) = (own.iter_mut().zip(range.clone()), true);
        tuples.for_each_run(range, |first, len| {
            for (nth, (member, number)) in own.by_ref().take(len).enumerate() {
                let offset = follow(step(first, tuples.inner().strides, nth)[0]);
                (*member, in_bounds) =
                    ([offset.unwrap_or(0), number as isize], in_bounds && offset.is_some());
            }
        });
        in_bounds
    };
    if !map_ranges(tuples.len(), GRAIN, resolve, |a, b| a && b) {
        // SAFETY: the request borrows the indices, which are on the CPU.
        return Err(unsafe { request.indexed.in_bounds().explain_on_cpu() });
    }
    let key = |&[offset, number]: &Member| (offset as i128) << 64 | number as i128;
    match members.len() < GRAIN || thread_count() == 1 {
        true => members.sort_unstable_by_key(key),
        false => in_pool(|| members.par_sort_unstable_by_key(key)),
    }
    Ok(members)
}
