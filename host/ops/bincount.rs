//! Counting ints into a known number of bins.

use crate::checks::settle_deferred;
use crate::common::fault::{Check, Offender, checked};
use crate::common::tally::located::{Input, Kernels, SCRATCH_BYTES, Samples, Target};
use crate::cpu::vectorised_for;
use crate::layout::axes::Split;
use crate::{DType, Error, Result, Tensor};
use std::sync::atomic::{AtomicBool, Ordering};
use twinops_device::alarm::MAX_ELEMENTS;
use twinops_kernels::dtype::{extend_int, int_value};
use twinops_kernels::ops::bincount::{
    Values, bincount_find_stray, bincount_narrow, bincount_ones, bincount_screen, bincount_wide,
};

pub(crate) const OP: &str = "bincount";

/// `None` if a value has no bin. It waits for the device.
pub(crate) fn count(x: &Tensor, weights: Option<&Tensor>, bins: usize) -> Result<Option<Tensor>> {
    let dtype = if weights.is_some_and(|weights| weights.dtype().is_float()) {
        DType::F64
    } else {
        DType::I64
    };
    let mut out = Tensor::unfilled(OP, x.device(), dtype, &[bins])?;
    let samples = Samples::new(
        &Split::new(OP, x.shape(), None)?,
        [Input::Elements(x), Input::Slice],
        weights,
        bins,
    );
    let (values, target) = (
        Values { dtype: x.dtype(), bins: bins as u64 },
        Target::New(out.view_mut(), SCRATCH_BYTES),
    );
    let has_stray = if let Some(gpu) = x.device().gpu() {
        let watch = gpu.watch()?;
        let kernels = Kernels {
            alarm: watch.alarm,
            ..Kernels::new(values, [&bincount_ones, &bincount_narrow, &bincount_wide])
        };
        // SAFETY: everything is on this GPU, and the locator reads only its input.
        unsafe { samples.add_on_gpu(gpu, target, &kernels) }?;
        watch.wait_for_verdict()?
    } else {
        let has_stray = AtomicBool::new(false);
        samples.add_on_cpu(target, &|[elements, _], cells| {
            let stray = vectorised_for(
                values.dtype,
                #[inline(always)]
                |dtype| {
                    let (values, mut stray) = (values, false);
                    for (cell, &bits) in cells.iter_mut().zip(elements) {
                        *cell = values.cell(extend_int(dtype, bits), &mut stray);
                    }
                    stray
                },
            );
            if stray {
                has_stray.store(true, Ordering::Relaxed);
            }
        })?;
        has_stray.into_inner()
    };
    Ok((!has_stray).then_some(out))
}

/// The error for the first value that no tensor could have a bin for.
pub(crate) fn refusal(x: &Tensor) -> Error {
    let rule = (Values { dtype: x.dtype(), bins: MAX_ELEMENTS }, &bincount_find_stray);
    let check = || {
        Check::new(OP, rule, [x; 2], |Offender { position, dtype, bits, .. }| {
            let value = int_value(dtype, bits);
            let fault =
                if value < 0 { "is negative" } else { "needs more than the limit of 2^46 bins" };
            Error::invalid(OP, format!("the value {value} at position {position:?} {fault}"))
        })
    };
    // SAFETY: the tensor is on the CPU, and borrowed.
    let Some(gpu) = x.device().gpu() else { return unsafe { check().explain_on_cpu() } };
    let verdict = checked(gpu, check, |watch| check().queue(&bincount_screen, watch));
    verdict.and_then(|()| settle_deferred()).err().unwrap_or_else(|| Error::changed(OP))
}
