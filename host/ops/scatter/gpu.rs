//! A scatter as kernel launches.

use super::Request;
use crate::Result;
use crate::common::fault::checked;
use crate::common::fold::line;
use crate::layout::space::{Axis, Space};
use std::array::from_fn;
use std::sync::Arc;
use twinops_kernels::fold::Line;
use twinops_kernels::index::Divisor;
use twinops_kernels::lookup::Lookup;
use twinops_kernels::ops::scatter::combine::{CombineArgs, kernel_for, scatter_collect};
use twinops_kernels::ops::scatter::group::{
    GroupArgs, Slot, scatter_allot, scatter_count, scatter_list,
};
use twinops_kernels::ops::scatter::{Groups, Job, SHARE};
use twinops_runtime::{Gpu, global};

/// The large groups' ledger is kept to this by taking the slices in parts.
const LEDGER_BYTES: usize = 128 << 20;
/// A few times what a card holds, which evens out jobs of unequal length. More would each have too
/// little work to repay their start.
const MOST_THREADS: usize = 1 << 19;

pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<()> {
    let (limits, folding, lookup) = (&gpu.limits, request.folding, request.indexed.lookup());
    let (tuples, lens) = (request.tuples.len(), &lookup.lens[..lookup.depth as usize]);
    let (slices, hashed) =
        (lens.iter().product::<u64>() as usize, (tuples + tuples / 2 + 1).next_power_of_two());
    let (slots, groups) = (slices.min(hashed), slices.min(tuples));
    let large = if request.keeps_last { 0 } else { groups.min(tuples / (SHARE as usize + 1)) };
    let jobs = groups + if large == 0 { 0 } else { tuples / SHARE as usize };

    // All memory is taken before the data changes. The first three parts start as zeros.
    let owners = if slices > hashed { slots } else { 0 };
    let sizes = [
        16,
        slots * size_of::<Slot>(),
        owners * 8,
        tuples * 8,
        large * 8,
        jobs * size_of::<Job>(),
        tuples * 4,
    ];
    let scratch = gpu.buffer(sizes.iter().sum())?;
    let start = |part: usize| scratch.address() + sizes[..part].iter().sum::<usize>();
    let column_bytes = large * folding.words() * size_of::<i64>();
    // A short line is padded to a whole pack.
    let padding = Line::ACROSS.div_ceil(request.slice.inner().len.max(1));
    let columns = LEDGER_BYTES.checked_div(column_bytes * padding).unwrap_or(usize::MAX);
    let parts = request.slice.runs(columns.clamp(1, limits.launch_reach));
    let packs = |part: &Space<2>| part.rows().len() * part.inner().len.div_ceil(Line::ACROSS);
    let ledger_bytes = parts.iter().map(packs).max().unwrap_or(0) * Line::ACROSS * column_bytes;
    let ledger = (ledger_bytes > 0).then(|| gpu.buffer(ledger_bytes)).transpose()?;

    let groups = Groups {
        totals: global(start(0)),
        large_offsets: global(start(4)),
        jobs: global(start(5)),
        members: global(start(6)),
    };
    let numbers = from_fn(|axis| lens.iter().skip(axis + 1).product::<u64>() as i64);
    let (indices, updates) = (request.tuples_of(0), request.tuples_of(1));
    checked(
        gpu,
        || request.indexed.in_bounds(),
        |watch| {
            let args = GroupArgs {
                indices: global(indices.origins[0]),
                tuples: indices.far_indexer(),
                count: tuples as u32,
                lookup,
                numbering: Lookup { strides: numbers, ..lookup },
                slots: global(start(1)),
                slot_count: slots as u32,
                owners: global(if owners == 0 { 0 } else { start(2) }),
                places: global(start(3)),
                keeps_last: request.keeps_last,
                groups,
                alarm: watch.alarm,
            };
            // SAFETY: the scratch has room for the most groups and jobs that there can be.
            unsafe {
                gpu.fill_zero(start(0), start(3) - start(0))?;
                for (kernel, threads) in
                    [(&scatter_count, tuples), (&scatter_allot, slots), (&scatter_list, tuples)]
                {
                    gpu.launch(kernel, limits.covering(&kernel.entry, threads, 0), &args)?;
                }
            }
            for part in &parts {
                let origins = [part.origins[0], updates.origins[0].wrapping_add(part.origins[1])];
                let steps = [
                    lookup.strides.map(|stride| stride as usize).to_vec(),
                    updates.axes.iter().map(|axis| axis.strides[0] as usize).collect(),
                ];
                let lines = from_fn(|k| {
                    let rows = part.axes[1..].iter().map(|axis| axis.strides[k] as usize);
                    let axis = Axis { len: part.inner().len, strides: [part.inner().strides[k]] };
                    line(
                        axis,
                        folding.dtype.size(),
                        Line::ACROSS,
                        rows.chain(steps[k].iter().copied()).chain([origins[k]]),
                    )
                });
                let (words, cells) = (
                    ledger.as_ref().map_or(0, |ledger| ledger.address()),
                    large * packs(part) * Line::ACROSS,
                );
                let args = CombineArgs {
                    folding,
                    origins: origins.map(global),
                    lines,
                    rows: part.rows().far_indexer(),
                    packs: Divisor::new(packs(part)),
                    tuples: updates.far_indexer(),
                    groups,
                    takes_old: !request.keeps_last,
                    ledger: folding.ledger(global(words), cells),
                    alarm: watch.alarm,
                };
                let kernel = kernel_for(folding);
                // SAFETY: the groups are queued, the data is borrowed exclusively, and the ledger has room.
                unsafe {
                    if large > 0 {
                        gpu.fill_zero(words, cells * folding.words() * size_of::<i64>())?;
                    }
                    gpu.launch(
                        kernel,
                        limits.covering(&kernel.entry, (jobs * packs(part)).min(MOST_THREADS), 0),
                        &args,
                    )?;
                    if large > 0 {
                        gpu.launch(
                            &scatter_collect,
                            limits.resident(&scatter_collect.entry, large * packs(part), 0),
                            &args,
                        )?;
                    }
                }
            }
            Ok(())
        },
    )
}
