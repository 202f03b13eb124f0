//! Packing signs or `bool`s into binary codes: the argument checks.

mod cpu;
mod gpu;
mod plan;

use crate::layout::Shape;
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::ops::pack_bits::GROUP;

/// A bit for each element of `x` that is above zero or true, as `numpy.packbits(x > 0, axis=-1)`.
///
/// The result is `u8`, with the last axis an eighth as long. A row's first element is the highest
/// bit of its first byte, and its last byte is filled with zeros. NaN and -0 give 0.
///
/// ```
/// use twinops::{View, pack_bits};
///
/// let embeddings = View::from_slice(&[0.3f32, -1.0, 2.0, -0.1, 0.0, 0.7], &[2, 3])?;
/// assert_eq!(pack_bits(&embeddings)?.to_vec::<u8>()?, [0b1010_0000, 0b0010_0000]);
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidArgument`] for 0-d input.
#[doc(alias = "packbits")]
pub fn pack_bits(x: impl AsRef<Tensor>) -> Result<Tensor> {
    const OP: &str = "pack_bits";
    let x = x.as_ref();
    let Some((len, rows)) = x.shape().split_last() else {
        return Err(Error::invalid(OP, "a 0-d tensor has no rows"));
    };
    let shape: Shape = rows.iter().copied().chain([len.div_ceil(GROUP)]).collect();
    let mut out = Tensor::unfilled(OP, x.device(), DType::U8, &shape)?;
    match x.device().gpu() {
        _ if x.is_empty() => {}
        Some(gpu) => gpu::run(gpu, x, out.view_mut())?,
        None => cpu::run(x, out.view_mut()),
    }
    Ok(out)
}
