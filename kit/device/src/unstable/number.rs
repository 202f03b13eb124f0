//! The twelve number types behind one trait, and the conversions that promotion needs.

use crate::unstable::dtype::{DType, extend_int, float_value};
use crate::{f16_to_f32, f32_to_f16};
use core::ops::Neg;
use half::{bf16, f16};
use num_traits::{Num, PrimInt, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

/// An int or a float. `bool` runs as `u8`, which [`Number::convert`] makes 0 or 1.
pub trait Number: bytemuck::Pod + Send + Sync {
    const DTYPE: DType;

    /// The element in the low bytes of `bits`. The other bytes are ignored.
    fn from_bits(bits: u64) -> Self;

    /// The element's bits, with zeros above.
    fn to_bits(self) -> u64;

    /// An element of type `source`, which must [promote](promotes_to) to this type. `bits` holds
    /// it in its low bytes and zeros above. A constant `source` folds to the direct conversion.
    fn convert(source: DType, bits: u64) -> Self;

    /// Calls the one method of `work` that suits this type.
    fn by_class<W: ByClass<Self>>(work: W) -> W::Output;
}

/// Work that has one form for ints and another for floats.
pub trait ByClass<T> {
    type Output;

    fn int(self) -> Self::Output
    where
        T: Int;

    fn float(self) -> Self::Output
    where
        T: Float;
}

/// Whether NumPy's promotion can turn `source` into `target`.
#[inline]
pub const fn promotes_to(source: DType, target: DType) -> bool {
    if source as u32 == target as u32 || matches!(source, DType::Bool) {
        return true;
    }
    let widens = source.size() < target.size();
    if target.is_float() {
        widens || matches!(target, DType::F64)
    } else {
        widens && source.is_int() && (target.is_signed_int() || !source.is_signed_int())
    }
}

/// One of the eight integer types.
pub trait Int: Number + PrimInt + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

/// One of the four float types. The halves compute in `f32` and round back.
pub trait Float: Number {
    type Wide: Real;

    fn widen(self) -> Self::Wide;

    /// The nearest value, ties to even.
    fn narrow(wide: Self::Wide) -> Self;
}

/// A float type that the hardware computes in. Its `%` differs between devices: do not use it.
pub trait Real: Number + Num + PartialOrd + Neg<Output = Self> + From<f32> + Into<f64> {
    /// The stored bits of the significand.
    const FRACTION_BITS: u32;

    fn from_f64(value: f64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn is_nan(self) -> bool;
    fn trunc(self) -> Self;
    /// `self * a + b`, rounded once.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// Within an ulp, if both it and `self` are normal. Its bits differ between devices, so it
    /// serves only as a guess.
    fn rough_reciprocal(self) -> Self;
}

macro_rules! ints {
    ($($int:ty: $dtype:ident, $unsigned:ty;)+) => {$(
        impl Int for $int {}

        impl Number for $int {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                self as $unsigned as u64
            }

            #[inline(always)]
            fn convert(source: DType, bits: u64) -> Self {
                extend_int(source, bits) as Self
            }

            #[inline(always)]
            fn by_class<W: ByClass<Self>>(work: W) -> W::Output {
                work.int()
            }
        }
    )+};
}

ints! {
    i8: I8, u8;
    i16: I16, u16;
    i32: I32, u32;
    i64: I64, u64;
    u8: U8, u8;
    u16: U16, u16;
    u32: U32, u32;
    u64: U64, u64;
}

macro_rules! floats {
    ($($float:ty: $dtype:ident, $unsigned:ty, $wide_value:ident;)+) => {$(
        impl Number for $float {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                <$float>::from_bits(bits as $unsigned)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                <$float>::to_bits(self) as u64
            }

            #[inline(always)]
            fn convert(source: DType, bits: u64) -> Self {
                match source {
                    DType::$dtype => Number::from_bits(bits),
                    _ => Self::narrow($wide_value(source, bits)),
                }
            }

            #[inline(always)]
            fn by_class<W: ByClass<Self>>(work: W) -> W::Output {
                work.float()
            }
        }
    )+};
}

floats! {
    f16: F16, u16, f32_value;
    bf16: BF16, u16, f32_value;
    f32: F32, u32, f32_value;
    f64: F64, u64, float_value;
}

/// The value of an element of one or two bytes, all of which `f32` holds exactly.
#[inline(always)]
fn f32_value(source: DType, bits: u64) -> f32 {
    match source {
        DType::F16 => f16::from_bits(bits as u16).widen(),
        DType::BF16 => bf16::from_bits(bits as u16).widen(),
        _ => extend_int(source, bits) as i32 as f32,
    }
}

impl Float for f16 {
    type Wide = f32;

    #[inline(always)]
    fn widen(self) -> f32 {
        f16_to_f32(self.to_bits())
    }

    #[inline(always)]
    fn narrow(wide: f32) -> Self {
        Self::from_bits(f32_to_f16(wide))
    }
}

impl Float for bf16 {
    type Wide = f32;

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn narrow(wide: f32) -> Self {
        let bits = wide.to_bits();
        let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
        // Rounding could carry a NaN's payload into its sign.
        let kept = if wide.is_nan() { f32::NAN.to_bits() } else { rounded };
        Self::from_bits((kept >> 16) as u16)
    }
}

macro_rules! reals {
    ($($real:ty: $reciprocal:path),+) => {$(
        impl Float for $real {
            type Wide = Self;

            #[inline(always)]
            fn widen(self) -> Self {
                self
            }

            #[inline(always)]
            fn narrow(wide: Self) -> Self {
                wide
            }
        }

        impl Real for $real {
            const FRACTION_BITS: u32 = <$real>::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn abs(self) -> Self {
                <$real>::abs(self)
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                <$real>::copysign(self, sign)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$real>::is_nan(self)
            }

            #[inline(always)]
            fn trunc(self) -> Self {
                crate::form::Exact::<Self>::trunc(self)
            }

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                crate::form::Exact::<Self>::fma(self, a, b)
            }

            #[inline(always)]
            fn rough_reciprocal(self) -> Self {
                $reciprocal(self)
            }
        }
    )+};
}

reals!(f32: crate::form::rough_reciprocal, f64: f64::recip);
