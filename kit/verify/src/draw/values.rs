//! The elements of inputs.

use super::Draw;
use crate::array::{Array, bits_near, float_value, int_limits, truncate, width};
use twinops::DType;

impl Draw {
    /// Elements close to what `value` gives, in one of the arrangements that change how atomics
    /// collide: at random, constant, sorted, in runs, or mostly one value.
    pub fn array(
        &mut self,
        dtype: DType,
        shape: &[usize],
        mut value: impl FnMut(&mut Self) -> f64,
    ) -> Array {
        self.array_of_bits(dtype, shape, &mut |draw| bits_near(dtype, value(draw)))
    }

    pub(crate) fn array_of_bits(
        &mut self,
        dtype: DType,
        shape: &[usize],
        value: &mut dyn FnMut(&mut Self) -> u64,
    ) -> Array {
        const MOST_SORTED: usize = 1 << 14;

        let mut value = |draw: &mut Self| truncate(dtype, value(draw));
        let (len, mut held) = (shape.iter().product::<usize>(), value(self));
        let bits = match self.rng.u32(..12) {
            0 => vec![held; len],
            1 => {
                let mut sorted: Vec<_> = (0..len.min(MOST_SORTED)).map(|_| value(self)).collect();
                sorted.sort_by(|&a, &b| float_value(dtype, a).total_cmp(&float_value(dtype, b)));
                (0..len).map(|position| sorted[position * sorted.len() / len]).collect()
            }
            2 | 3 => {
                let run = self.between(2, 1000) as u32;
                let in_runs = |_| {
                    held = if self.one_in(run) { value(self) } else { held };
                    held
                };
                (0..len).map(in_runs).collect()
            }
            4 => (0..len).map(|_| if self.one_in(20) { value(self) } else { held }).collect(),
            _ => (0..len).map(|_| value(self)).collect(),
        };
        Array { dtype, shape: shape.to_vec(), bits }
    }

    /// Elements of any kind: random bits, everyday values, small whole numbers, and special values
    /// such as the type's limits, NaN, infinities, subnormals and both zeros.
    pub fn any_array(&mut self, dtype: DType, shape: &[usize]) -> Array {
        let kind = self.rng.u32(..6);
        self.array_of_bits(dtype, shape, &mut |draw| match kind {
            0 => draw.rng.u64(..),
            1 => draw.nasty(dtype),
            2 => bits_near(dtype, draw.rng.i32(-2..4).into()),
            3 if draw.one_in(8) => draw.nasty(dtype),
            _ => draw.everyday(dtype),
        })
    }

    /// Overwrites a few elements, or now and then many, favouring the ends.
    pub(crate) fn plant(
        &mut self,
        array: &mut Array,
        value: &mut dyn FnMut(&mut Self, usize) -> u64,
    ) {
        let len = array.bits.len();
        let count = if self.one_in(4) { self.between(1, len) } else { self.rng.usize(1..=3) };
        for _ in 0..count.min(len) {
            let position = match self.rng.u32(..8) {
                0 if count <= 3 => self.between(1, len.min(40)) - 1,
                1 => len - self.between(1, len.min(40)),
                _ => self.rng.usize(..len),
            };
            array.bits[position] = truncate(array.dtype, value(self, position));
        }
    }

    /// An int of any magnitude, or a float of a few units.
    pub(crate) fn everyday(&mut self, dtype: DType) -> u64 {
        if dtype.is_float() {
            return bits_near(dtype, (self.rng.f64() - self.rng.f64() + 0.25) * 8.0);
        }
        let magnitude = truncate(dtype, self.rng.u64(..)) >> self.rng.u32(..width(dtype));
        let is_negative = dtype.is_signed_int() && self.rng.bool();
        truncate(dtype, if is_negative { !magnitude } else { magnitude })
    }

    /// A value at or beside one of the type's limits, or another that formulas treat specially.
    pub(crate) fn nasty(&mut self, dtype: DType) -> u64 {
        let (sign, beside) = (1 << (width(dtype) - 1), self.pick(&[0, 0, 1, -1]));
        let landmark = if dtype.is_float() {
            let infinity = bits_near(dtype, f64::INFINITY);
            let least_normal = 1 << infinity.trailing_zeros();
            let number = self.pick(&[1.0, 0.5, 2.0, 3.0, 0.1, 1e-12, 16_777_216.0, f64::NAN]);
            let magnitude = self.pick(&[0, infinity, least_normal, bits_near(dtype, number)]);
            if self.rng.bool() { magnitude | sign } else { magnitude }
        } else {
            let (least, greatest) = int_limits(dtype);
            let power = 1 << self.rng.u32(..width(dtype));
            self.pick(&[0, least, greatest, width(dtype).into(), power, -power]) as u64
        };
        truncate(dtype, landmark.wrapping_add_signed(beside))
    }
}
