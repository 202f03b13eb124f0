//! A scalar function as kernel launches.

use crate::Result;
use crate::common::panics::watched;
use crate::elementwise::Job;
use std::sync::Arc;
use twinops_device::unstable::map::{MapArgs, Parts};
use twinops_runtime::Gpu;

pub(super) fn run<const K: usize>(
    gpu: &Arc<Gpu>,
    function: &Parts<K>,
    job: &Job<'_, K>,
) -> Result<()> {
    let can_panic = function.variants.iter().any(|variant| variant.kernel.entry.module.can_panic());
    watched(gpu, function.name, can_panic, |alarm| {
        let args = |elements| MapArgs { elements, alarm };
        // SAFETY: the output is borrowed exclusively, and the job has the function's dtypes.
        unsafe { job.run_on_gpu(gpu, function.variants, args) }
    })
}
