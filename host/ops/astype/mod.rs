//! Converting a tensor to another dtype.

mod cpu;

use crate::cpu::Usage;
use crate::elementwise::{Job, Source, bits_of_size};
use crate::{DType, Result, Tensor, ViewMut};
use twinops_kernels::ops::astype::{CastArgs, variants};

const OP: &str = "astype";

/// A contiguous copy of `x` in another dtype. Each element is rounded once, to the nearest value with
/// ties to even.
///
/// A float loses its fraction in an int, and saturates, with NaN as 0. An int wraps in a narrower one.
/// Whatever is not zero, NaN too, is `true`.
///
/// ```
/// use twinops::{DType, View, astype};
///
/// let x = View::from_slice(&[-1.5f32, 2.9, 300.0, f32::NAN], &[4])?;
/// assert_eq!(astype(&x, DType::U8)?.to_vec::<u8>()?, [0, 2, 255, 0]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// If memory is short.
pub fn astype(x: impl AsRef<Tensor>, dtype: DType) -> Result<Tensor> {
    let x = x.as_ref();
    let mut out = Tensor::unfilled_for(Usage::Overwritten, OP, x.device(), dtype, x.shape())?;
    convert(x, out.view_mut())?;
    Ok(out)
}

/// As [`astype`], but overwrites `out`, whose dtype is the one to convert to.
///
/// # Errors
/// Unless `out` has the shape and the device of `x`.
pub fn astype_into<'a>(x: impl AsRef<Tensor>, out: impl Into<ViewMut<'a>>) -> Result<()> {
    let (x, out) = (x.as_ref(), out.into());
    out.check(OP, x.device(), DType::ALL, x.shape())?;
    out.write_apart_from(OP, [x], |out| convert(x, out))
}

fn convert(x: &Tensor, out: ViewMut<'_>) -> Result<()> {
    let (source, target) = (x.dtype(), out.dtype());
    if source == target || out.is_empty() {
        return crate::copy::within_device(x, &out);
    }
    let bits = [target, source].map(|dtype| bits_of_size(dtype.size()));
    let mut job = Job::typed(bits, [Source::Tensor(&out), Source::Tensor(x)]);
    job.dtypes = bits;
    // SAFETY: the output is borrowed exclusively, and the kernels and the loop are for these dtypes.
    unsafe {
        match out.device().gpu() {
            Some(gpu) => job.run_on_gpu(gpu, variants(source, target), |elements| CastArgs {
                elements,
                source,
                target,
            })?,
            None => {
                let line = cpu::line(source, target);
                job.run_on_cpu(job.memory_bound_grain(), &|starts, len| {
                    line(starts, len);
                    false
                });
            }
        }
    }
    Ok(())
}
