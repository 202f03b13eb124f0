//! A search as kernel launches. None waits for the host.

use super::Request;
use super::plan::{self, Plan};
use crate::ViewMut;
use crate::common::codes::rows_as_codes;
use std::sync::Arc;
use twinops_kernels::ops::search::select::{SelectArgs, search_select};
use twinops_kernels::ops::search::{Keys, Stage};
use twinops_runtime::{Gpu, Result, global};

/// Fills `distances` and `ids`, which are contiguous.
pub(super) fn run(
    gpu: &Arc<Gpu>,
    &Request { codes, queries, k }: &Request<'_>,
    distances: ViewMut<'_>,
    ids: ViewMut<'_>,
) -> Result<()> {
    let [n, m] = [codes, queries].map(|rows| rows.shape()[0]);
    let plan = Plan::of(&gpu.limits, n, m, k);
    let scratch = gpu.buffer(Stage::scratch_bytes(plan.batch, plan.capacity))?;
    for first in (0..m).step_by(plan.batch) {
        let batch = first..m.min(first + plan.batch);
        for (number, &sample) in plan.samples.iter().enumerate() {
            let stage = Stage {
                codes: rows_as_codes(codes, 0..n),
                queries: rows_as_codes(queries, batch.clone()),
                sample,
                keys: Keys::for_rows(n),
                scratch: scratch.global(),
                capacity: plan.capacity as u64,
            };
            let args = SelectArgs {
                stage,
                is_shortlisted: number > 0 || plan.surveys,
                k: k as u32,
                room: plan.room as u32,
                distances: global(distances.address).add((first * k) as u64),
                ids: global(ids.address).add((first * k) as u64),
            };
            // SAFETY: the stage describes the tensors and the scratch memory, and the outputs have a
            // row for each query. The first stage is surveyed or searched in full, a filter
            // follows a selection, and the shapes are the plan's.
            unsafe {
                if args.is_shortlisted {
                    shortlist(gpu, stage, number == 0)?;
                }
                gpu.launch(&search_select, plan.select(&gpu.limits, batch.len()), &args)?;
            }
        }
    }
    Ok(())
}

/// # Safety
/// The stage must be valid. Unless it is the first, its queries must have bounds.
unsafe fn shortlist(gpu: &Gpu, stage: Stage, is_first: bool) -> Result<()> {
    // SAFETY: the caller's contract, and each launch is planned for this stage.
    unsafe {
        if is_first {
            return plan::survey(&gpu.limits, stage).on(gpu);
        }
        match plan::on_tensor_cores(&gpu.limits, stage) {
            Some(filter) => filter.on(gpu),
            None => plan::by_popc(&gpu.limits, stage).on(gpu),
        }
    }
}
