//! A gather as kernel launches.

use super::Request;
use super::plan::SliceCopy;
use crate::checks::is_deferring;
use crate::common::fault::checked;
use crate::copy::within_device;
use crate::layout::space::{Axis, Space};
use crate::{Error, Result, Tensor};
use std::sync::Arc;
use twinops_runtime::Gpu;

pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<()> {
    let copy = copy_for(request);
    if !request.out.is_empty() && copy.prefers_columns(&gpu.limits) {
        match by_columns(gpu, request) {
            Err(Error::OutOfMemory { .. }) => {}
            result => return result,
        }
    }
    launch(gpu, request, &copy.widened())
}

fn copy_for(request: &Request<'_>) -> SliceCopy {
    let unit = request.indexed.data.dtype().size();
    let (tuples, slice) = (request.tuples(), request.slice());
    let may_report = request.indexed.has_tuples && is_deferring();
    SliceCopy { tuples, slice, lookup: request.indexed.lookup(), unit, may_report }
}

/// Gathers into scratch memory of the output's size that has the slices' axes outermost, and
/// copies that to the output.
fn by_columns(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<()> {
    let Request { indexed, along, ref out } = *request;
    let (rank, tuple_rank) = (out.shape().len(), request.tuple_rank());
    let (tuple_shape, slice_shape) = out.shape().split_at(tuple_rank);
    let mut scratch = Tensor::unfilled(
        indexed.op,
        out.device(),
        out.dtype(),
        &[slice_shape, tuple_shape].concat(),
    )?;
    let axes: Vec<_> = (0..rank).map(|axis| (axis + rank - tuple_rank) % rank).collect();
    let staged = Request { indexed, along, out: scratch.view_mut().permute(&axes)? };

    // Every element is a slice of its own.
    let copy = copy_for(&staged);
    let columns = copy
        .slice
        .axes
        .iter()
        .map(|&Axis { len, strides: [out, data] }| Axis { len, strides: [out, data, 0] });
    let tuples = Space::new(copy.tuples.origins, copy.tuples.axes.iter().copied().chain(columns));
    launch(
        gpu,
        &staged,
        &SliceCopy { tuples, slice: Space::new([0; 2], []), may_report: false, ..copy },
    )?;
    within_device(&staged.out, out)
}

fn launch(gpu: &Arc<Gpu>, request: &Request<'_>, copy: &SliceCopy) -> Result<()> {
    checked(
        gpu,
        || request.indexed.in_bounds().searching_unless(copy.reports(&gpu.limits)),
        |watch| {
            // SAFETY: the plan describes the request's tensors in the kernel's units.
            copy.for_each_launch(&gpu.limits, watch.alarm, |launch| unsafe { launch.on(gpu) })
        },
    )
}
