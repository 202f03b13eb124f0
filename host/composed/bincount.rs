//! Counting ints, into as many bins as they need.

use crate::common::counts::check_weights;
use crate::ops::bincount::{OP, count, refusal};
use crate::{Error, Result, Tensor, min_max};
use twinops_device::alarm::MAX_ELEMENTS;

/// How often each int from 0 up occurs in `x`, of any shape, as `numpy.bincount` gives it. With `weights`
/// it is their sum: exact and rounded once to `f64` for floats, and `i64` for ints.
///
/// There are `minlength` bins, or more if a value needs them. It takes one pass if those are enough, and
/// waits for the device.
///
/// ```
/// let x = twinops::View::from_slice(&[0u8, 3, 3], &[3])?;
/// assert_eq!(twinops::bincount(&x, None, 5)?.to_vec::<i64>()?, [1, 0, 0, 2, 0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for floats, or a value that is negative or past 2^46, and
/// [`Error::ShapeMismatch`].
pub fn bincount(
    x: impl AsRef<Tensor>,
    weights: Option<&Tensor>,
    minlength: usize,
) -> Result<Tensor> {
    let x = x.as_ref();
    if x.dtype().is_float() {
        return Err(Error::invalid(OP, format!("the values must be ints, not {}", x.dtype())));
    }
    if let Some(weights) = weights {
        x.device().check_same(OP, weights.device())?;
        check_weights(OP, x, weights)?;
    }
    x.device()
        .gpu()
        .map_or(Ok(()), |gpu| gpu.check_not_capturing("a result whose size depends on the data"))?;
    if (minlength > 0 || x.is_empty())
        && let Some(counts) = count(x, weights, minlength)?
    {
        return Ok(counts);
    }
    match min_max(x)?.range() {
        Some((0.0.., greatest)) if greatest < MAX_ELEMENTS as f64 => {
            count(x, weights, minlength.max(greatest as usize + 1))?
                .ok_or_else(|| Error::changed(OP))
        }
        _ => Err(refusal(x)),
    }
}
