//! Rescoring as kernel launches.

use super::{Request, Rescored};
use crate::common::fault::checked;
use crate::cpu::pieces;
use crate::{Result, Tensor};
use std::sync::Arc;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::ops::rescore::{Ids, Matrix, RescoreArgs, rescore_rank, rescore_score};
use twinops_runtime::{Gpu, global};

/// The ids in one launch, whose scores take 32 MB.
const MOST_PAIRS: usize = 1 << 23;

pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>, best: &mut Rescored) -> Result<()> {
    let (&Request { formula, vectors, queries, ids, k, .. }, limits) = (request, &gpu.limits);
    let (m, listed) = (ids.shape()[0], ids.shape()[1]);
    let batch = (MOST_PAIRS / listed.max(k)).min(m);
    let scores = gpu.buffer(batch * listed.max(1) * size_of::<f32>())?;
    let from_row = |matrix: &Tensor, row: usize| Matrix {
        first: global(matrix.address.wrapping_add_signed(row as isize * matrix.byte_stride(0))),
        strides: [0, 1].map(|axis| matrix.byte_stride(axis) as i64),
        dtype: matrix.dtype(),
    };
    checked(
        gpu,
        || request.in_bounds(),
        |watch| {
            pieces(0..m, batch).try_for_each(|batch| {
                let args = RescoreArgs {
                    formula,
                    vectors: from_row(vectors, 0),
                    queries: from_row(queries, batch.start),
                    ids: from_row(ids, batch.start),
                    rule: Ids(vectors.shape()[0] as u64),
                    dimensions: vectors.shape()[1] as u32,
                    count: batch.len() as u32,
                    listed: listed as u32,
                    k: k as u32,
                    scores: scores.global(),
                    best_scores: global(best.scores.address).add((batch.start * k) as u64),
                    best_ids: global(best.ids.address).add((batch.start * k) as u64),
                    alarm: watch.alarm,
                };
                let lanes = batch.len() * listed.max(1) * WARP_SIZE as usize;
                // SAFETY: the arguments describe the tensors, and the results are borrowed exclusively.
                unsafe {
                    gpu.launch(
                        &rescore_score,
                        limits.covering(&rescore_score.entry, lanes, 0),
                        &args,
                    )?;
                    gpu.launch(
                        &rescore_rank,
                        limits.resident(&rescore_rank.entry, batch.len() * listed.max(k), 0),
                        &args,
                    )
                }
            })
        },
    )
}
