//! The types of tensors' elements.

use super::dtype::DType;
use super::number::Number;

/// A type that a tensor can hold: `bool`, the integers of 8 to 64 bits, `f16`, `bf16`, `f32` and `f64`.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{Self}`",
    note = "tensors hold `bool`, the integers of 8 to 64 bits, `f16`, `bf16`, `f32` and `f64`"
)]
pub trait Scalar: sealed::Sealed + Copy + 'static {
    #[doc(hidden)]
    const DTYPE: DType;
    /// What lies in memory, where a `bool` may be any byte.
    #[doc(hidden)]
    type Stored: Number;

    #[doc(hidden)]
    fn from_stored(stored: Self::Stored) -> Self;
    #[doc(hidden)]
    fn to_stored(self) -> Self::Stored;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl sealed::Sealed for $number {}

        impl Scalar for $number {
            const DTYPE: DType = <Self as Number>::DTYPE;
            type Stored = Self;

            #[inline(always)]
            fn from_stored(stored: Self) -> Self {
                stored
            }

            #[inline(always)]
            fn to_stored(self) -> Self {
                self
            }
        }
    )+};
}

numbers!(i8, i16, i32, i64, u8, u16, u32, u64, half::f16, half::bf16, f32, f64);

impl sealed::Sealed for bool {}

impl Scalar for bool {
    const DTYPE: DType = DType::Bool;
    type Stored = u8;

    #[inline(always)]
    fn from_stored(stored: u8) -> Self {
        stored != 0
    }

    #[inline(always)]
    fn to_stored(self) -> u8 {
        self.into()
    }
}
