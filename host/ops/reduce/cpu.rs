//! Reductions on the CPU. Lanes take neighbouring results or, in long rows, neighbouring elements of one.

use super::Request;
use crate::common::fold::{Lanes, MOST_LANES};
use crate::cpu::{map_ranges, pieces, streaming, thread_count};
use crate::layout::space::step;
use std::ops::Range;

/// The elements that make it worth waking a thread.
const GRAIN: usize = 1 << 16;
/// A lane has to be joined to the others, which this many elements repay.
const ELEMENTS_PER_LANE: usize = 32;
/// The rows that repay making a block of lanes and merging it.
const ROWS_PER_MERGE: usize = 256;
const FEWEST_LANES: usize = 16;
/// Two blocks of this size fit the first-level cache.
const BLOCK_BYTES: usize = 16 << 10;
/// With fewer blocks of results than this, threads share each block.
const FEWEST_BLOCKS: usize = 64;

pub(super) fn run(&Request { folding, ref kept, ref reduced, out }: &Request<'_>) {
    let (row, line, size) = (reduced.inner(), kept.inner(), folding.result.size());
    let is_nearer = row.strides[0].unsigned_abs() < line.strides[0].unsigned_abs();
    let is_along = if line.len < FEWEST_LANES {
        row.len > line.len
    } else {
        is_nearer && row.len >= 4 * FEWEST_LANES
    };
    let is_dense =
        is_along && row.strides[0] == folding.dtype.size() as isize && row.len >= 4 * FEWEST_LANES;
    let lanes = match is_along {
        true if is_dense => 1,
        true => (reduced.len() / ELEMENTS_PER_LANE)
            .next_power_of_two()
            .clamp(FEWEST_LANES, MOST_LANES)
            .min(row.len),
        // Each row of a block should still find its neighbour's cache lines.
        false if is_nearer => line.len.min(
            (BLOCK_BYTES / line.strides[0].unsigned_abs()).clamp(4 * FEWEST_LANES, MOST_LANES / 8),
        ),
        false => line.len.min(MOST_LANES),
    };
    let width = if is_along { 1 } else { lanes };
    let is_packed = is_nearer
        && !is_along
        && line.strides[0] == (reduced.len() * folding.dtype.size()) as isize;
    let per_line = line.len.div_ceil(width);
    let block = |number: usize| {
        let first = number % per_line * width;
        (kept.addresses(number / per_line * line.len + first), width.min(line.len - first))
    };
    let add = |folds: &mut Lanes, number: usize, positions: Range<usize>| {
        let (([start, _], results), mut position) = (block(number), positions.start);
        folds.reset(lanes);
        reduced.for_each_run(positions, |[offset], len| {
            if is_dense {
                // SAFETY: these are elements of the input, which the request borrows.
                unsafe { folds.add_along(start.wrapping_add(offset), len, position as u64) };
                position += len;
                return;
            }
            for part in pieces(0..len, if is_along { lanes } else { 1 }) {
                let [first] = step([start.wrapping_add(offset)], row.strides, part.start);
                let (stride, len) = if is_along {
                    (row.strides[0], part.len())
                } else {
                    (line.strides[0], results)
                };
                if is_packed {
                    // A block's first row would wait for all its memory, so each row asks for a part of the next block's.
                    let bytes = results * folding.dtype.size();
                    streaming::prefetch(
                        start + (reduced.len() + position + part.start) * bytes,
                        bytes,
                    );
                }
                // SAFETY: these are elements of the input, which the request borrows.
                unsafe { folds.add(first, stride, len, (position + part.start) as u64) };
            }
            position += len;
        });
    };
    let write = |folds: &mut Lanes, number: usize| {
        let ([_, first], results) = block(number);
        if is_along {
            folds.join();
        }
        // SAFETY: these are the block's own results.
        unsafe {
            folds.write(out.address + first * size, line.strides[1] * size as isize, results, size)
        };
    };
    let blocks = kept.len() / line.len * per_line;
    if blocks < FEWEST_BLOCKS && reduced.len() * width >= 4 * GRAIN {
        let grain = (2 * GRAIN / width).max(ROWS_PER_MERGE.min(reduced.len() / thread_count()));
        for number in 0..blocks {
            let part = |positions| {
                let mut folds = Lanes::new(folding);
                add(&mut folds, number, positions);
                folds
            };
            write(&mut map_ranges(reduced.len(), grain, part, Lanes::merge), number);
        }
        return;
    }
    let whole = |numbers: Range<usize>| {
        let mut folds = Lanes::new(folding);
        for number in numbers {
            add(&mut folds, number, 0..reduced.len());
            write(&mut folds, number);
        }
    };
    map_ranges(blocks, GRAIN / (width * reduced.len()), whole, |(), ()| ());
}
