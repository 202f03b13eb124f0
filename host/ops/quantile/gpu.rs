//! Quantiles as kernel launches. None waits for the host.

use crate::Tensor;
use crate::common::tally::located::{Kernels, Samples};
use std::sync::Arc;
use twinops_device::warp::WARP_SIZE;
use twinops_kernels::ops::quantile::{
    BITS_FOR_WARPS, Between, Digits, InterpolateArgs, NarrowArgs, Pass, quantile_count,
    quantile_interpolate, quantile_narrow, quantile_narrow_in_warps,
};
use twinops_runtime::{Gpu, Result, global};

pub(super) fn narrow(
    gpu: &Arc<Gpu>,
    pass: Pass,
    samples: &Samples<'_>,
    counts: &mut Tensor,
    targets: &Tensor,
    narrowed: &mut Tensor,
) -> Result<()> {
    let (digits, slices) =
        (Digits { pass, targets: global(targets.address) }, targets.shape()[0] as u32);
    let args = NarrowArgs {
        digits,
        slices,
        counts: global(counts.address),
        narrowed: global(narrowed.address),
    };
    let (kernel, team) = match pass.bits >= BITS_FOR_WARPS {
        true => (&quantile_narrow_in_warps, WARP_SIZE as usize),
        false => (&quantile_narrow, 1),
    };
    // SAFETY: each slice has its targets and their cells, and there are no weights.
    unsafe {
        samples.add_on_gpu(
            gpu,
            super::into(counts),
            &Kernels::new(digits, [&quantile_count; 3]),
        )?;
        gpu.launch(kernel, gpu.limits.resident(&kernel.entry, targets.len() / 2 * team, 0), &args)
    }
}

/// `out` is new.
pub(super) fn interpolate(
    gpu: &Gpu,
    between: Between,
    targets: &Tensor,
    levels: &Tensor,
    out: &Tensor,
) -> Result<()> {
    let args = InterpolateArgs {
        between,
        targets: global(targets.address),
        levels: global(levels.address),
        level_count: (levels.len() / 2) as u32,
        slices: targets.shape()[0] as u32,
        out: global(out.address),
    };
    // SAFETY: the targets are known, and the output has an element for each level and slice.
    unsafe {
        gpu.launch(
            &quantile_interpolate,
            gpu.limits.resident(&quantile_interpolate.entry, out.len(), 0),
            &args,
        )
    }
}
