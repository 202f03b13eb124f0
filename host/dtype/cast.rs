//! Converting contiguous elements on the CPU to a type that they promote to.

use crate::DType;
use crate::cpu::{prefetched, slice, slice_mut, vectorised};
use bytemuck::cast_slice;
use twinops_kernels::number::{Number, promotes_to};

/// Converts a number of elements from a dtype, given the target's address and then the source's.
pub(crate) type Conversion = unsafe fn(DType, [usize; 2], usize);

/// Evaluates `$body` with `$T` as the Rust type of a dtype. For `bool` that is `u8`.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, $T => $body; I8 i8, I16 i16, I32 i32, I64 i64, U16 u16, U32 u32, U64 u64,
            F16 $crate::f16, BF16 $crate::bf16, F32 f32, F64 f64)
    };
    ($dtype:expr, $T:ident => $body:expr; $($variant:ident $rust:ty),+) => {
        match $dtype {
            $(DType::$variant => { type $T = $rust; $body })+
            _ => { type $T = u8; $body }
        }
    };
}
pub(crate) use with_type;

pub(crate) fn conversion_to(target: DType) -> Conversion {
    with_type!(target, T => convert_at::<T>)
}

unsafe fn convert_at<T: Number>(source: DType, [to, from]: [usize; 2], len: usize) {
    // SAFETY: the contract of a `Conversion`.
    let (to, from) = unsafe { (slice_mut::<T>(to, len), slice(from, len * source.size())) };
    convert(source, from, to);
}

/// Converts elements of the dtype `source`, which must promote to `T`.
pub(crate) fn convert<T: Number>(source: DType, bytes: &[u8], values: &mut [T]) {
    const GROUP: usize = 32;

    /// With a constant `source`, this is one direct conversion, or nothing if it cannot occur.
    #[inline(always)]
    fn each<Bits: Number, T: Number>(source: DType, bytes: &[u8], values: &mut [T]) {
        assert!(promotes_to(source, T::DTYPE) || (source, T::DTYPE) == (DType::U64, DType::I64));
        let (groups, rest) = prefetched::<Bits, GROUP>(cast_slice(bytes));
        let (whole, last) = values[..bytes.len() / size_of::<Bits>()].as_chunks_mut::<GROUP>();
        for (values, group) in whole.iter_mut().zip(groups) {
            let group = *group;
            for i in 0..GROUP {
                values[i] = T::convert(source, group[i].to_bits());
            }
        }
        for (value, &bits) in last.iter_mut().zip(rest) {
            *value = T::convert(source, bits.to_bits());
        }
    }

    use DType::*;
    vectorised(
        #[inline(always)]
        || match source {
            Bool => each::<u8, T>(Bool, bytes, values),
            I8 => each::<u8, T>(I8, bytes, values),
            U8 => each::<u8, T>(U8, bytes, values),
            I16 => each::<u16, T>(I16, bytes, values),
            U16 => each::<u16, T>(U16, bytes, values),
            F16 => each::<u16, T>(F16, bytes, values),
            BF16 => each::<u16, T>(BF16, bytes, values),
            I32 => each::<u32, T>(I32, bytes, values),
            U32 => each::<u32, T>(U32, bytes, values),
            F32 => each::<u32, T>(F32, bytes, values),
            I64 => each::<u64, T>(I64, bytes, values),
            U64 => each::<u64, T>(U64, bytes, values),
            _ => each::<u64, T>(F64, bytes, values),
        },
    );
}
