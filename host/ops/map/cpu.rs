//! A scalar function's twin.

use crate::elementwise::Job;
use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use twinops_device::unstable::map::Parts;

/// The fewest elements that are worth handing to another thread, whatever the function costs.
const GRAIN: usize = 1 << 15;

pub(super) fn run<const K: usize>(function: &Parts<K>, job: &Job<'_, K>) -> Result<()> {
    #[cfg(target_arch = "x86_64")]
    let is_wide = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    let is_wide = false;
    let line = function.lines[usize::from(is_wide)];
    // SAFETY: the operands are on the CPU and borrowed, the output exclusively. The job gives lines
    // of the function's types, and the processor has the loop's instructions.
    let run = || unsafe {
        job.run_on_cpu(GRAIN, &|starts, len| {
            line(starts, len);
            false
        })
    };
    // A kernel's panic is an error, so its twin's is too. The panic hook has printed the line.
    catch_unwind(AssertUnwindSafe(run)).map(drop).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Error::KernelPanic { reason: format!("panic in {}: {message}", function.name) }
    })
}
