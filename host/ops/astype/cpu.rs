//! A loop for each pair of dtypes.

use crate::cpu::{slice, slice_mut, vectorised};
use crate::dtype::cast::with_type;
use crate::{DType, f16};
use half::slice::HalfFloatSliceExt;
use twinops_kernels::cast::cast;
use twinops_kernels::number::Number;

/// Converts a number of contiguous elements, given the target's address and then the source's.
pub(super) type Line = unsafe fn([usize; 2], usize);

pub(super) fn line(source: DType, target: DType) -> Line {
    match (source, target) {
        // SAFETY: the contract of a `Line`. These two use the processor's own instructions.
        (DType::F32, DType::F16) => |[to, from], len| unsafe {
            slice_mut::<f16>(to, len).convert_from_f32_slice(slice(from, len))
        },
        // SAFETY: as above.
        (DType::F16, DType::F32) => |[to, from], len| unsafe {
            slice::<f16>(from, len).convert_to_f32_slice(slice_mut(to, len))
        },
        (DType::Bool, _) => with_type!(target, T => convert::<u8, T, true>),
        (_, DType::Bool) => with_type!(source, S => convert::<S, u8, true>),
        _ => with_type!(source, S => with_type!(target, T => convert::<S, T, false>)),
    }
}

/// With `BOOL`, one of the two is `bool`. From or to `u8`, it makes no difference which.
unsafe fn convert<S: Number, T: Number, const BOOL: bool>([to, from]: [usize; 2], len: usize) {
    // SAFETY: the contract of a `Line`.
    let pairs = unsafe { slice_mut::<T>(to, len).iter_mut().zip(slice::<S>(from, len)) };
    vectorised(
        #[inline(always)]
        || {
            let dtype = |dtype| if BOOL && dtype == DType::U8 { DType::Bool } else { dtype };
            pairs.for_each(|(to, from)| {
                *to = T::from_bits(cast(dtype(S::DTYPE), dtype(T::DTYPE), from.to_bits()))
            });
        },
    );
}
