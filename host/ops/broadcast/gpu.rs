//! A broadcast as kernel launches.

use super::Request;
use crate::Result;
use crate::common::fault::checked;
use std::sync::Arc;
use twinops_device::alarm::Alarm;
use twinops_kernels::ops::broadcast::apply::{BroadcastArgs, variants};
use twinops_runtime::Gpu;

pub(super) fn run(gpu: &Arc<Gpu>, request: &Request<'_>) -> Result<()> {
    let Request { formula, dtype, .. } = *request;
    let launch_all = |alarm| {
        let variants = variants(dtype, formula.cost(dtype)).expect("the op takes this dtype");
        let args = |elements| BroadcastArgs { formula, elements, alarm };
        // SAFETY: the plan describes the request's tensors, whose output is borrowed exclusively.
        request
            .job()
            .for_each_launch(&gpu.limits, variants, args, |launch| unsafe { launch.on(gpu) })
    };
    match request.exponents() {
        Some(check) => checked(gpu, || check, |watch| launch_all(watch.alarm)),
        None => Ok(launch_all(Alarm::SILENT)?),
    }
}
