//! Searches as kernel launches.

use super::Request;
use super::batch::{BATCH_BITS, Batch};
use super::plan::{self, Plan};
use crate::common::codes::rows_as_codes;
use crate::cpu::pieces;
use crate::{DType, Tensor};
use std::ops::Range;
use std::sync::Arc;
use twinops_kernels::ops::search::groups::{
    GroupArgs, search_groups_flatten, search_groups_join_equal, search_groups_start,
};
use twinops_kernels::ops::search::results::{Results, UnpackArgs, search_unpack};
use twinops_kernels::ops::search::select::{SelectArgs, search_select};
use twinops_kernels::ops::search::sink::{Packing, Sink};
use twinops_kernels::ops::search::{Keys, Sample, Stage};
use twinops_runtime::{Gpu, Result, global};

/// The matches that a batch has room for at first. With more, it is searched again.
const FIRST_MATCHES: usize = 1 << 22;

impl Request<'_> {
    /// Of every code, with shortlists but no memory for them.
    fn stage(&self, queries: Range<usize>) -> Stage {
        let [n, _] = self.rows();
        Stage {
            codes: rows_as_codes(self.codes, 0..n),
            queries: rows_as_codes(self.queries, queries),
            sample: Sample { len: n as u64, stride_bits: 0 },
            keys: Keys::for_rows(n),
            measure: self.measure,
            allowed: global(self.allowed.map_or(0, |mask| mask.address)),
            allowed_stride: self.allowed.map_or(0, |mask| mask.byte_stride(0) as i64),
            is_triangular: self.is_triangular,
            sink: Sink::Shortlists,
            scratch: global(0),
            capacity: 0,
            shared_bound: 0,
        }
    }

    /// Of every code and query.
    fn stage_within(&self, keys: Keys, farthest: u32, sink: Sink) -> Stage {
        let shared_bound = keys.of(farthest, keys.row(u64::MAX));
        Stage { keys, sink, shared_bound, ..self.stage(0..self.rows()[1]) }
    }

    /// From this place on in contiguous tensors.
    fn results(&self, [values, ids]: [&Tensor; 2], first: usize) -> Results {
        Results {
            values: global(values.address + first * values.dtype().size()),
            ids: global(ids.address).add(first as u64),
            first_id: self.first_id,
            are_pairs: self.is_triangular,
        }
    }
}

/// Fills the values and ids, which are contiguous. Nothing waits for the host.
pub(super) fn nearest(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    k: usize,
    [values, ids]: [&mut Tensor; 2],
) -> Result<()> {
    let ([n, m], results) =
        (request.rows(), |first_query| request.results([values, ids], first_query * k));
    if let Some(direct) = plan::direct(&gpu.limits, request.stage(0..m), k, results(0)) {
        // SAFETY: the stage describes the tensors, and the outputs have a row for each query.
        return unsafe { direct.on(gpu) };
    }
    let plan = Plan::of(&gpu.limits, n, m, k);
    let scratch = gpu.buffer(Stage::scratch_bytes(plan.batch, plan.capacity))?;
    for batch in pieces(0..m, plan.batch) {
        for (number, step) in plan.steps.iter().enumerate() {
            let stage = Stage {
                sample: step.sample,
                scratch: scratch.global(),
                capacity: plan.capacity as u64,
                ..request.stage(batch.clone())
            };
            let is_shortlisted = number > 0 || plan.surveys;
            let args = SelectArgs {
                stage,
                is_shortlisted,
                k: step.rank as u32,
                room: step.room as u32,
                results: results(batch.start),
            };
            // SAFETY: as above, and the stage has its scratch memory. The first is surveyed or searched in
            // full, a filter follows a selection, and the shapes are the plan's.
            unsafe {
                match number {
                    0 if plan.surveys => plan::survey(&gpu.limits, stage).on(gpu)?,
                    0 => {}
                    _ => filter(gpu, stage)?,
                }
                gpu.launch(&search_select, step.select(&gpu.limits, batch.len()), &args)?;
            }
        }
    }
    Ok(())
}

/// # Safety
/// The stage must be valid, and its queries have bounds.
unsafe fn filter(gpu: &Gpu, stage: Stage) -> Result<()> {
    // SAFETY: the caller's contract, and each launch is planned for this stage.
    unsafe {
        match plan::on_tensor_cores(&gpu.limits, stage) {
            Some(filter) => filter.on(gpu),
            None => plan::by_popc(&gpu.limits, stage).on(gpu),
        }
    }
}

/// The matches as `u64` words in any order, or `None` if they are more than `most`.
pub(super) fn matches(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    packing: Packing,
    farthest: u32,
    most: usize,
) -> crate::Result<Option<Tensor>> {
    let [n, m] = request.rows();
    let mut capacity =
        most.min(FIRST_MATCHES).min(n.saturating_mul(m)).min(gpu.limits.launch_reach);
    loop {
        let list = Tensor::unfilled(request.op, request.codes.device(), DType::U64, &[capacity])?;
        let count = gpu.zeroed_buffer(size_of::<u64>())?;
        let sink = Sink::Matches {
            packing,
            list: global(list.address),
            count: count.global(),
            capacity: capacity as u64,
            most: most as u64,
        };
        // SAFETY: the stage describes the tensors, and the list and its count are ours.
        let found = unsafe {
            filter(gpu, request.stage_within(packing.keys, farthest, sink))?;
            gpu.read::<u64>(count.global())? as usize
        };
        match found {
            _ if found > most => return Ok(None),
            _ if found > capacity => capacity = found,
            _ if found == capacity => return Ok(Some(list)),
            _ => return list.slice(0, ..found, 1)?.to_contiguous().map(Some),
        }
    }
}

pub(super) fn unpack(gpu: &Gpu, request: &Request<'_>, batch: &Batch<'_>) -> Result<()> {
    let (&Batch { packing, words, first_query, earlier, results: [limits, values, ids] }, [_, m]) =
        (batch, request.rows());
    let args = UnpackArgs {
        stage: request.stage_within(packing.keys, 0, Sink::Shortlists),
        packing,
        words: global(words.address),
        len: words.len() as u64,
        earlier: earlier as u64,
        results: request.results([values, ids], 0),
        ends: if limits.is_empty() {
            global(0)
        } else {
            global(limits.address).add(first_query as u64 + 1)
        },
    };
    // SAFETY: the words are the stage's matches, and the results are new and have room for all batches.
    unsafe {
        gpu.launch(
            &search_unpack,
            gpu.limits.resident(&search_unpack.entry, words.len().max(m), 0),
            &args,
        )
    }
}

/// Fills `groups`, which is contiguous. Nothing waits for the host.
pub(super) fn groups(
    gpu: &Arc<Gpu>,
    request: &Request<'_>,
    farthest: u32,
    groups: &mut Tensor,
) -> crate::Result<()> {
    let ([n, _], parents) = (request.rows(), global(groups.address));
    let slot_count = (2 * n).next_power_of_two();
    let slots = gpu.zeroed_buffer(slot_count * size_of::<u64>())?;
    let is_first = Tensor::unfilled(request.op, groups.device(), DType::Bool, &[n])?;
    let args = GroupArgs {
        stage: request.stage(0..n),
        parents,
        slots: slots.global(),
        slot_mask: slot_count as u64 - 1,
        is_first: global(is_first.address),
    };
    // SAFETY: the arguments describe the tensors and our own memory, and the kernels run in their order.
    let launch = |kernel| unsafe {
        gpu.launch(kernel, gpu.limits.resident(&search_groups_start.entry, n, 0), &args)
    };
    launch(&search_groups_start)?;
    launch(&search_groups_join_equal)?;
    for queries in pieces(0..if farthest == 0 { 0 } else { n }, 1 << BATCH_BITS) {
        let sink = Sink::Groups { parents, first_row: queries.start as u64 };
        Request { allowed: Some(&is_first), ..*request }.for_queries(queries, |part| {
            // SAFETY: the stage describes the tensors, and every code has a parent.
            Ok(unsafe { filter(gpu, part.stage_within(Keys::for_rows(n), farthest, sink)) }?)
        })?;
    }
    Ok(launch(&search_groups_flatten)?)
}
