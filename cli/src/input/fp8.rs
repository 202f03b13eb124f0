//! Floats of one byte. The library has no dtype for them, and f32 holds each exactly.

#[derive(Clone, Copy)]
pub enum Fp8 {
    E4M3,
    E5M2,
    /// These two have no infinity, and a NaN in place of the negative zero.
    E4M3Fnuz,
    E5M2Fnuz,
    /// A power of two, which scales a block of the others.
    E8M0,
}

impl Fp8 {
    pub fn name(self) -> &'static str {
        match self {
            Self::E4M3 => "f8_e4m3",
            Self::E5M2 => "f8_e5m2",
            Self::E4M3Fnuz => "f8_e4m3fnuz",
            Self::E5M2Fnuz => "f8_e5m2fnuz",
            Self::E8M0 => "f8_e8m0",
        }
    }

    /// Fills `buffer` with the f32 values of the bytes in its first quarter.
    pub fn widen(self, buffer: &mut [u8]) {
        let wide: [_; 256] = std::array::from_fn(|bits| self.value(bits as u8).to_le_bytes());
        // From the end, so that no byte is overwritten before it is read.
        for index in (0..buffer.len() / 4).rev() {
            buffer.as_chunks_mut().0[index] = wide[usize::from(buffer[index])];
        }
    }

    fn value(self, bits: u8) -> f32 {
        let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
        let (sign, magnitude) = (if bits < 0x80 { 1.0 } else { -1.0 }, i32::from(bits & 0x7f));
        let (fraction_bits, bias) = match (self, bits) {
            (Self::E4M3, 0x7f | 0xff)
            | (Self::E5M2, 0x7d..=0x7f | 0xfd..)
            | (Self::E4M3Fnuz | Self::E5M2Fnuz, 0x80)
            | (Self::E8M0, 0xff) => return f32::NAN,
            (Self::E5M2, 0x7c | 0xfc) => return sign * f32::INFINITY,
            (Self::E8M0, _) => return power(i32::from(bits) - 127) as f32,
            (Self::E4M3, _) => (3, 7),
            (Self::E5M2, _) => (2, 15),
            (Self::E4M3Fnuz, _) => (3, 8),
            (Self::E5M2Fnuz, _) => (2, 16),
        };
        // A subnormal has the least exponent, and no leading one.
        let exponent = (magnitude >> fraction_bits).max(1);
        let significand = magnitude - ((exponent - 1) << fraction_bits);
        sign * (f64::from(significand) * power(exponent - bias - fraction_bits)) as f32
    }
}
