//! An element of one dtype as one of another, rounded once.

use crate::dtype::{DType, extend_int, float_value};
use crate::number::{Float, Number};
use half::{bf16, f16};

/// The bits of positive infinity in a float type.
#[inline(always)]
pub const fn infinity(dtype: DType) -> u64 {
    let fraction_bits = match dtype {
        DType::F16 => 10,
        DType::BF16 => 7,
        DType::F32 => 23,
        _ => 52,
    };
    (u64::MAX >> (65 - 8 * dtype.size())) >> fraction_bits << fraction_bits
}

/// The NaN that sums and extremes give: the positive quiet one with no payload.
#[inline(always)]
pub const fn nan(dtype: DType) -> u64 {
    infinity(dtype) | infinity(dtype) >> 1
}

/// Ints wrap. Floats saturate into ints, with NaN as 0. Whatever is not zero is true.
#[inline(always)]
pub fn cast(source: DType, target: DType, bits: u64) -> u64 {
    macro_rules! of_float {
        ($value:expr, $narrow:expr) => {{
            let value = $value;
            match target {
                DType::Bool => (value != 0.0).into(),
                DType::I8 => (value as i8).to_bits(),
                DType::I16 => (value as i16).to_bits(),
                DType::I32 => (value as i32).to_bits(),
                DType::I64 => (value as i64).to_bits(),
                DType::U8 => (value as u8).to_bits(),
                DType::U16 => (value as u16).to_bits(),
                DType::U32 => (value as u32).to_bits(),
                DType::U64 => value as u64,
                _ => $narrow(target, value),
            }
        }};
    }
    match source {
        DType::F64 => of_float!(f64::from_bits(bits), float_bits),
        DType::F32 => of_float!(f32::from_bits(bits as u32), single_bits),
        DType::F16 | DType::BF16 => of_float!(f32::convert(source, bits), single_bits),
        _ => of_int(source, target, extend_int(source, bits)),
    }
}

#[inline(always)]
fn of_int(source: DType, target: DType, value: u64) -> u64 {
    let single = || match source {
        DType::U64 => value as f32,
        DType::I64 => value as i64 as f32,
        DType::U32 => value as u32 as f32,
        _ => value as i32 as f32,
    };
    match target {
        DType::Bool => (value != 0).into(),
        DType::F64 => float_value(source, value).to_bits(),
        DType::BF16 if source.size() > 2 => {
            let is_negative = source.is_signed_int() && (value as i64) < 0;
            let size = if is_negative { value.wrapping_neg() } else { value };
            let size = if size >> 53 == 0 { size } else { to_odd(size, false) } as f64;
            float_bits(target, if is_negative { -size } else { size })
        }
        // An int that `f32` rounds is infinite in `f16`.
        _ if target.is_float() => single_bits(target, single()),
        _ => value & u64::MAX >> (64 - 8 * target.size()),
    }
}

/// The top 53 bits, with the last set if any below it is, or if `is_inexact`. Rounding that to far
/// fewer bits cannot meet a false tie.
#[inline(always)]
pub fn to_odd(bits: u64, is_inexact: bool) -> u64 {
    bits & !0x7ff | u64::from(bits & 0x7ff != 0 || is_inexact) << 11
}

#[inline(always)]
fn single_bits(dtype: DType, value: f32) -> u64 {
    match dtype {
        DType::F16 => f16::narrow(value).to_bits().into(),
        DType::BF16 => bf16::narrow(value).to_bits().into(),
        DType::F32 => value.to_bits().into(),
        _ => f64::from(value).to_bits(),
    }
}

/// The bits of the value of a float type that is nearest to `value`.
#[inline(always)]
pub fn float_bits(dtype: DType, value: f64) -> u64 {
    match dtype {
        DType::F64 => value.to_bits(),
        DType::F32 => (value as f32).to_bits().into(),
        _ => single_bits(dtype, odd_single(value)),
    }
}

/// Of the two `f32`s around an inexact `value`, the odd one.
#[inline(always)]
fn odd_single(value: f64) -> f32 {
    let nearest = value as f32;
    let (size, rounded) = (value.abs(), f64::from(nearest).abs());
    let is_inexact = (rounded < size) | (rounded > size);
    f32::from_bits((nearest.to_bits() - u32::from(rounded > size)) | u32::from(is_inexact))
}
