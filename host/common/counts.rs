//! The outputs that ops count into.

use crate::{DType, Error, Result, Tensor, ViewMut};

/// The dtypes that counts can go into.
pub(crate) const DTYPES: &[DType] = &[DType::I64, DType::I32];

/// Refuses an `i32` output if `samples` additions of up to `largest` each could overflow it.
pub(crate) fn check_capacity(
    op: &'static str,
    out: &Tensor,
    samples: usize,
    largest: u64,
) -> Result<()> {
    if out.dtype() == DType::I32 && samples as u128 * largest as u128 > i32::MAX as u128 {
        let reason =
            format!("{samples} samples of up to {largest} could overflow an i32 output; use i64");
        return Err(Error::invalid(op, reason));
    }
    Ok(())
}

/// Has `fill` write a contiguous tensor: `out` itself if it is one, else a copy's source.
pub(crate) fn fill_contiguous<R>(
    op: &'static str,
    out: &mut ViewMut<'_>,
    fill: impl FnOnce(ViewMut<'_>) -> Result<R>,
) -> Result<R> {
    if out.is_contiguous() {
        return fill(out.view_mut());
    }
    let mut dense = Tensor::unfilled(op, out.device(), out.dtype(), out.shape())?;
    let result = fill(dense.view_mut())?;
    out.copy_from(&dense)?;
    Ok(result)
}

pub(crate) fn check_weights(op: &'static str, samples: &Tensor, weights: &Tensor) -> Result<()> {
    let rule = "the samples and their weights must have one shape";
    if samples.shape() == weights.shape() {
        Ok(())
    } else {
        Err(Error::shapes(op, rule, samples.shape(), weights.shape()))
    }
}
