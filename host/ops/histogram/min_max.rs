//! The extremes of some data, from which a histogram takes its range.

use super::{cpu, gpu};
use crate::{DType, Error, Result, Tensor};
use twinops_kernels::dtype::float_value;
use twinops_kernels::keys::{Extremes, KeyRange, Order};

/// The least and greatest of some elements, held exactly in their own dtype. See [`min_max`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MinMax {
    dtype: DType,
    /// The bits of each. `None` if there are no elements.
    ends: Option<[u64; 2]>,
}

/// The least and greatest element of `x`, of any dtype and shape. Waits for the device.
///
/// As in NumPy, both are NaN if any element is. `-0.0` counts as less than `0.0`.
///
/// ```
/// use twinops::{View, min_max};
///
/// let first = min_max(View::from_slice(&[3, -4, 5], &[3])?)?;
/// let second = min_max(View::from_slice(&[9, 0], &[2])?)?;
/// assert_eq!(first.merge(second)?.range(), Some((-4.0, 9.0)));
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// If memory is short, or a deferred check has failed.
pub fn min_max(x: impl AsRef<Tensor>) -> Result<MinMax> {
    min_max_among(x.as_ref(), KeyRange::ALL)
}

/// As [`min_max`], over the elements that are neither NaN nor infinite.
///
/// ```
/// use twinops::{View, min_max_finite};
///
/// let x = View::from_slice(&[f32::NEG_INFINITY, 4.0, f32::NAN, 1.0], &[4])?;
/// assert_eq!(min_max_finite(&x)?.range(), Some((1.0, 4.0)));
/// # Ok::<(), twinops::Error>(())
/// ```
pub fn min_max_finite(x: impl AsRef<Tensor>) -> Result<MinMax> {
    let x = x.as_ref();
    min_max_among(x, if x.dtype().is_float() { KeyRange::finite(x.dtype()) } else { KeyRange::ALL })
}

fn min_max_among(x: &Tensor, among: KeyRange) -> Result<MinMax> {
    let extremes = match x.device().gpu() {
        _ if x.is_empty() => Extremes::default(),
        Some(gpu) => gpu::extremes(gpu, x, among)?,
        None => cpu::extremes(x, among),
    };
    Ok(match extremes.is_empty() {
        true => MinMax { dtype: x.dtype(), ends: None },
        false => MinMax::of(x.dtype(), extremes),
    })
}

impl MinMax {
    /// Every NaN, and every true byte, becomes the same one, so equal results have equal bits.
    fn of(dtype: DType, extremes: Extremes) -> Self {
        let ends = extremes.bits(dtype);
        let has_nan = ends.iter().any(|&bits| float_value(dtype, bits).is_nan());
        let ends = match dtype {
            DType::Bool => ends.map(|byte| byte.min(1)),
            // In each float type, all the bits but the sign make a NaN.
            _ if has_nan => [u64::MAX >> (65 - 8 * dtype.size()); 2],
            _ => ends,
        };
        Self { dtype, ends: Some(ends) }
    }

    pub(super) fn extremes(&self) -> Option<Extremes> {
        let [min, max] = self.ends?.map(|bits| Order::of(self.dtype).key(bits));
        Some(Extremes::of(min, max))
    }

    /// The extremes of both sets of elements together.
    ///
    /// # Errors
    /// If their dtypes differ.
    pub fn merge(self, other: Self) -> Result<Self> {
        if self.dtype != other.dtype {
            let reason = format!("cannot merge extremes of {} and of {}", self.dtype, other.dtype);
            return Err(Error::invalid("MinMax", reason));
        }
        let both = self.extremes().into_iter().chain(other.extremes()).reduce(Extremes::merge);
        Ok(both.map_or(self, |extremes| Self::of(self.dtype, extremes)))
    }

    /// The minimum and maximum, or `None` if there were no elements. 64-bit ints are rounded.
    pub fn range(&self) -> Option<(f64, f64)> {
        self.ends.map(|ends| ends.map(|bits| float_value(self.dtype, bits)).into())
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// A CPU tensor of the minimum and maximum, or of no elements. Its [`min_max`] is this again,
    /// so it is the form to store or to send to another process.
    pub fn to_tensor(&self) -> Tensor {
        let ends = self.ends.as_slice().as_flattened();
        let element = |bits: &u64| bits.to_le_bytes().into_iter().take(self.dtype.size());
        let bytes: Vec<_> = ends.iter().flat_map(element).collect();
        Tensor::from_bytes(&bytes, self.dtype, &[ends.len()]).expect("the bytes are of that shape")
    }
}

impl std::fmt::Debug for MinMax {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MinMax").field("dtype", &self.dtype).field("range", &self.range()).finish()
    }
}
