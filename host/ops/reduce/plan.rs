//! How a reduction is shared between teams of lanes.

use crate::common::fold::line;
use crate::layout::space::{Axis, Space};
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::fold::{Folding, Line};
use twinops_kernels::index::Divisor;
use twinops_kernels::ops::reduce::{ReduceArgs, UNROLL, kernel_across, kernel_along};
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_runtime::{Launch, Limits, global};

/// The steps that a lane should have before its result is shared any further.
const STEPS_PER_LANE: usize = 2 * UNROLL;

/// The launch for some results and some of their elements, with nowhere to write yet, and its chunks.
pub(super) fn launch(
    limits: &Limits,
    folding: Folding,
    kept: &Space<2>,
    reduced: &Space<1>,
) -> (Launch<ReduceArgs>, usize) {
    let (size, row, column) = (folding.dtype.size(), reduced.inner(), kept.inner());
    let is_across = column.len > 1
        && (row.len == 1 || column.strides[0].unsigned_abs() < row.strides[0].unsigned_abs());
    let (kernel, axis, pack_len, outer_kept, outer_reduced) = match is_across {
        true => (
            kernel_across(folding),
            Axis { len: column.len, strides: [column.strides[0]] },
            Line::ACROSS,
            kept.rows(),
            reduced.clone(),
        ),
        false => (kernel_along(folding), row, VECTOR_BYTES / size, kept.clone(), reduced.rows()),
    };
    let first = kept.origins[0].wrapping_add(reduced.origins[0]);
    let strides = outer_kept
        .axes
        .iter()
        .map(|axis| axis.strides[0])
        .chain(outer_reduced.axes.iter().map(|axis| axis.strides[0]));
    let line = line(axis, size, pack_len, strides.map(|stride| stride as usize).chain([first]));
    let packs = line.packs.get() as usize;
    let (teams, steps) = if is_across {
        (outer_kept.len() * packs, reduced.len())
    } else {
        (kept.len(), outer_reduced.len() * packs)
    };

    let block = limits.block(&kernel.entry);
    let capacity = limits.resident(&kernel.entry, usize::MAX, 0).blocks as usize * block;
    let widest = match is_across {
        // A warp reads as much of one line as it can.
        true => (WARP_SIZE as usize / packs).min(capacity / teams).max(1),
        false => WARP_SIZE as usize,
    };
    let team_bits = widest.min(steps / UNROLL).max(1).ilog2();
    let most_chunks =
        (capacity / (teams << team_bits)).min((steps >> team_bits) / STEPS_PER_LANE).max(1);
    let steps_per_chunk = steps.div_ceil(most_chunks).next_multiple_of(UNROLL << team_bits);
    let chunks = steps.div_ceil(steps_per_chunk);
    let args = ReduceArgs {
        folding,
        first: global(first),
        line,
        kept: outer_kept.far_indexer(),
        first_result: kept.origins[1] as u64,
        result_stride: column.strides[1] as i64,
        reduced: outer_reduced.far_indexer(),
        teams: Divisor::new(teams),
        all_teams: (teams * chunks) as u32,
        team_bits,
        steps: steps as u32,
        steps_per_chunk: steps_per_chunk as u32,
        first_position: 0,
        out: global(0),
        ledger: folding.ledger(global(0), 0),
        candidates: global(0),
    };
    (
        Launch {
            kernel,
            shape: limits.covering(&kernel.entry, (teams * chunks) << team_bits, 0),
            args,
        },
        chunks,
    )
}
