//! A broadcast as kernel launches.

use super::plan::{Launch, Planner};
use super::{Request, Source};
use crate::Result;
use crate::gpu::Gpu;
use std::sync::Arc;
use twinops_kernels::fault::Alarm;

pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<()> {
    let Request { formula, dtype, sources: [x, y], out, .. } = *request;
    let operands = [Source::Tensor(out), x, y];
    let dtypes = operands.map(|operand| operand.tensor().map_or(dtype, |tensor| tensor.dtype()));
    let constants = operands.map(|operand| match operand {
        Source::Tensor(_) => None,
        Source::Constant(bits) => Some(bits),
    });
    let launch_all = |alarm| {
        let planner = Planner { limits: &gpu.limits, formula, dtype, dtypes, constants, alarm };
        planner.launches(&request.elements()).iter().try_for_each(
            |Launch { kernel, shape, args }| {
                // SAFETY: the plan describes the request's tensors, whose output is borrowed exclusively.
                unsafe { gpu.run(kernel, *shape, args) }
            },
        )
    };
    match request.exponents() {
        Some(check) => gpu.checked(check, |watch| launch_all(watch.alarm)),
        None => launch_all(Alarm::SILENT),
    }
}
