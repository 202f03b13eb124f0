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
        // SAFETY: the output is borrowed exclusively, and the kernels are for the job's dtype.
        unsafe { request.job().run_on_gpu(gpu, variants, args) }
    };
    match request.exponents() {
        Some(check) => checked(gpu, || check, |watch| launch_all(watch.alarm)),
        None => Ok(launch_all(Alarm::SILENT)?),
    }
}
