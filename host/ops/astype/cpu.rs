//! A loop for each pair of dtypes.

use crate::cpu::{Halves, saturated, slice, slice_mut, vectorised, with_halves};
use crate::dtype::cast::with_type;
use crate::{DType, f16};
use half::slice::HalfFloatSliceExt;
use twinops_kernels::cast::cast;
use twinops_kernels::number::Number;

/// Converts a number of contiguous elements, given the target's address and then the source's.
pub(super) type Line = unsafe fn([usize; 2], usize);

pub(super) fn line(source: DType, target: DType) -> Line {
    match (source, target) {
        // SAFETY: the contract of a `Line`.
        (DType::F32, DType::F16) => |addresses, len| unsafe {
            in_groups(addresses, len, Halves::narrow, |from, to| to.convert_from_f32_slice(from))
        },
        // SAFETY: as above.
        (DType::F16, DType::F32) => |addresses, len| unsafe {
            in_groups(addresses, len, Halves::widen, <[f16]>::convert_to_f32_slice)
        },
        (DType::Bool, _) => with_type!(target, T => convert::<u8, T, true>),
        (_, DType::Bool) => with_type!(source, S => convert::<S, u8, true>),
        _ => with_type!(source, S => with_type!(target, T => convert::<S, T, false>)),
    }
}

/// The halves that are converted together.
const GROUP: usize = 16;

/// Between `f16` and `f32`: `group` converts whole groups, and `rest` what is left.
unsafe fn in_groups<S: Number, T: Number>(
    [to, from]: [usize; 2],
    len: usize,
    group: impl Fn(Halves, &[S; GROUP]) -> [T; GROUP],
    rest: impl Fn(&[S], &mut [T]),
) {
    // SAFETY: the contract of a `Line`.
    let (to, from) = unsafe { (slice_mut::<T>(to, len), slice::<S>(from, len)) };
    let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut(), from.as_chunks());
    with_halves(
        #[inline(always)]
        move |halves| {
            for (to, from) in to.iter_mut().zip(from) {
                *to = group(halves, from);
            }
        },
    );
    rest(from_rest, to_rest);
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
