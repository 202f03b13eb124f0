//! The Rust types that a tensor can hold.

use crate::{DType, bf16, f16};

/// A Rust type with a [`DType`]: `bool`, the integers of 8 to 64 bits, [`f16`](struct@f16),
/// [`bf16`], `f32` and `f64`.
pub trait Element: sealed::Plain {
    /// The matching dtype.
    const DTYPE: DType;
}

mod sealed {
    pub trait Plain:
        bytemuck::NoUninit + bytemuck::CheckedBitPattern + bytemuck::Zeroable + Send + Sync
    {
    }
}

macro_rules! elements {
    ($($rust:ty = $dtype:ident),+) => {$(
        impl sealed::Plain for $rust {}
        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }
    )+};
}

elements!(bool = Bool, i8 = I8, i16 = I16, i32 = I32, i64 = I64, u8 = U8, u16 = U16, u32 = U32);
elements!(u64 = U64, f16 = F16, bf16 = BF16, f32 = F32, f64 = F64);
