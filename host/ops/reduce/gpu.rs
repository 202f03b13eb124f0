//! A reduction as kernel launches.

use super::{Request, plan};
use crate::common::exact::collect;
use std::sync::Arc;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::ops::reduce::{Candidate, ElectArgs, reduce_elect};
use twinops_runtime::{Gpu, Result, global};

pub(super) fn run(
    gpu: &Arc<Gpu>,
    &Request { folding, ref kept, ref reduced, out }: &Request<'_>,
) -> Result<()> {
    let (limits, cells) = (&gpu.limits, out.len());
    let (kept_parts, reduced_parts) =
        (kept.runs(limits.launch_reach), reduced.runs(limits.launch_reach));
    // Each launch, with the number of its first chunk among those of its results.
    let (mut launches, mut most_chunks) = (Vec::new(), 0);
    for kept in &kept_parts {
        let (mut position, mut chunks) = (0, 0);
        for reduced in &reduced_parts {
            let (mut launch, more) = plan::launch(limits, folding, kept, reduced);
            launch.args.first_position = position as u64;
            launches.push((launch, chunks));
            (position, chunks) = (position + reduced.len(), chunks + more);
        }
        most_chunks = most_chunks.max(chunks);
    }
    let scratch = match most_chunks {
        1 => None,
        // One that nothing overwrites is the first element, at the lowest rank.
        _ if folding.gives_position() => {
            Some(gpu.zeroed_buffer(most_chunks * cells * size_of::<Candidate>())?)
        }
        _ => Some(gpu.zeroed_buffer(folding.words() * cells * size_of::<i64>())?),
    };
    let address = scratch.as_ref().map_or(0, |scratch| scratch.address());
    let ledger = folding.ledger(global(address), cells);
    for (mut launch, first_chunk) in launches {
        launch.args.out = global(if scratch.is_none() { out.address } else { 0 });
        (launch.args.ledger, launch.args.candidates) =
            (ledger, global(address).add((first_chunk * cells) as u64));
        // SAFETY: the plan is for the request's input, and each result has its place in the output or the scratch.
        unsafe { launch.on(gpu) }?;
    }
    // SAFETY: the scratch has been filled for every result, and the output is borrowed exclusively.
    unsafe {
        match scratch {
            None => Ok(()),
            Some(_) if folding.gives_position() => {
                let args = ElectArgs {
                    candidates: global(address),
                    chunks: most_chunks as u32,
                    cells: cells as u64,
                    out: global(out.address),
                };
                gpu.launch(
                    &reduce_elect,
                    limits.resident(&reduce_elect.entry, cells * WARP_SIZE as usize, 0),
                    &args,
                )
            }
            Some(_) => collect(gpu, folding, ledger, out.address),
        }
    }
}
