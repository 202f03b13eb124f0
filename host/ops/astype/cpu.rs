//! A loop for each pair of dtypes.

use crate::cpu::{saturated, slice, slice_mut, vectorised};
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
        move || {
            let dtype = |dtype| if BOOL && dtype == DType::U8 { DType::Bool } else { dtype };
            let (source, target) = (dtype(S::DTYPE), dtype(T::DTYPE));
            for (to, from) in pairs {
                *to = T::from_bits(match (source, ends_within_i32(target)) {
                    (DType::F16 | DType::BF16 | DType::F32, Some([least, most])) => {
                        saturated(f32::convert(source, from.to_bits())).clamp(least, most) as u64
                    }
                    _ => cast(source, target, from.to_bits()),
                });
            }
        },
    );
}

#[inline(always)]
fn ends_within_i32(dtype: DType) -> Option<[i32; 2]> {
    Some(match dtype {
        DType::I8 => [i8::MIN.into(), i8::MAX.into()],
        DType::U8 => [0, u8::MAX.into()],
        DType::I16 => [i16::MIN.into(), i16::MAX.into()],
        DType::U16 => [0, u16::MAX.into()],
        DType::I32 => [i32::MIN, i32::MAX],
        _ => return None,
    })
}
