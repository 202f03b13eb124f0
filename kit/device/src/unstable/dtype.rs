//! Element types.

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum DType {
    /// One byte. Any byte but zero is true.
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// IEEE 754 half precision.
    F16,
    /// bfloat16: the upper half of an `f32`.
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

use DType::*;

impl DType {
    /// Every element type.
    pub const ALL: &'static [Self] =
        &[Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

    /// The bytes that one element takes.
    #[inline]
    pub const fn size(self) -> usize {
        // A digit for each variant, the first on the right. A `match` becomes a table in device memory.
        (0x8_4228_4218_4211_u64 >> (4 * self as u32)) as usize & 0xf
    }

    /// Whether this is one of the four floating-point types.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether this is one of the eight integer types. `Bool` is not.
    #[inline]
    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Bool)
    }

    /// Whether this is one of the four signed integer types.
    #[inline]
    pub const fn is_signed_int(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The name of the matching Rust type, such as `"bf16"`.
    pub const fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "i8",
            I16 => "i16",
            I32 => "i32",
            I64 => "i64",
            U8 => "u8",
            U16 => "u16",
            U32 => "u32",
            U64 => "u64",
            F16 => "f16",
            BF16 => "bf16",
            F32 => "f32",
            F64 => "f64",
        }
    }
}

impl core::fmt::Display for DType {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}

/// The value of an int or `bool` element, sign-extended to 64 bits if its type is signed.
/// `bits` holds the element in its low bytes and zeros above.
#[inline]
pub const fn extend_int(dtype: DType, bits: u64) -> u64 {
    match dtype {
        Bool => (bits != 0) as u64,
        I8 => bits as i8 as u64,
        I16 => bits as i16 as u64,
        I32 => bits as i32 as u64,
        _ => bits,
    }
}

/// The exact value of an int or `bool` element.
#[inline]
pub const fn int_value(dtype: DType, bits: u64) -> i128 {
    let extended = extend_int(dtype, bits);
    if dtype.is_signed_int() { extended as i64 as i128 } else { extended as i128 }
}

/// The value of any element as an `f64`. Only 64-bit ints round.
#[inline]
pub fn float_value(dtype: DType, bits: u64) -> f64 {
    match dtype {
        F16 => crate::f16_to_f32(bits as u16) as f64,
        BF16 => f32::from_bits((bits as u32) << 16) as f64,
        F32 => f32::from_bits(bits as u32) as f64,
        F64 => f64::from_bits(bits),
        U64 => bits as f64,
        _ => extend_int(dtype, bits) as i64 as f64,
    }
}
