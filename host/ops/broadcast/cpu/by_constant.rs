//! Dividing ints by one positive number, with a multiplication in place of each division.

use super::rounding::Rounding;
use crate::DType;
use multiversion::multiversion;
use twinops_kernels::dtype::{extend_int, int_value};
use twinops_kernels::index::Divisor;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::Kind;

#[derive(Clone, Copy)]
pub(super) struct Division {
    rounding: Rounding,
    divisor: i64,
    /// As in [`Divisor`], for dividends below 2^63.
    multiplier: u64,
    shift: u32,
}

impl Division {
    /// `None` unless the kind divides ints that fit `i64`, and these bits are a positive one.
    pub fn new(kind: Kind, dtype: DType, bits: u64) -> Option<Self> {
        let rounding = Rounding::of(kind).filter(|_| dtype.is_int() && dtype != DType::U64)?;
        let divisor = u64::try_from(int_value(dtype, bits)).ok().filter(|&divisor| divisor > 0)?;
        let shift = divisor.next_power_of_two().ilog2();
        let multiplier = (1u128 << (63 + shift)).div_ceil(divisor.into()) as u64;
        Some(Self { rounding, divisor: divisor as i64, multiplier, shift })
    }
}

/// The floor of a negative dividend's quotient is the complement of its complement's.
macro_rules! divide_each {
    ($int:ty, $division:expr, $out:expr, $x:expr, $quotient:expr) => {{
        let Division { rounding: Rounding { rounds_down, gives_remainder }, divisor, .. } =
            $division;
        let divisor = divisor as $int;
        for (result, x) in $out.iter_mut().zip($x) {
            let x = extend_int(T::DTYPE, x.to_bits()) as $int;
            let sign = x >> (<$int>::BITS - 1);
            let floor = $quotient(x ^ sign) ^ sign;
            let rest = x.wrapping_sub(floor.wrapping_mul(divisor));
            let goes_up = !rounds_down & (x < 0) & (rest != 0);
            let value = match gives_remainder {
                true => rest - if goes_up { divisor } else { 0 },
                false => floor + <$int>::from(goes_up),
            };
            *result = T::from_bits(value as u64);
        }
    }};
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
pub(super) fn divide<T: Number>(division: Division, out: &mut [T], x: &[T]) {
    if const { !T::DTYPE.is_int() } {
        unreachable!("a division is of ints");
    } else if const { size_of::<T>() < 4 || matches!(T::DTYPE, DType::I32) } {
        let divisor = Divisor::new(division.divisor as usize);
        divide_each!(i32, division, out, x, |n: i32| divisor.div_rem(n as u32).0 as i32);
    } else {
        let Division { multiplier, shift, .. } = division;
        let high_word = |n: i64| ((u128::from(2 * n as u64) * u128::from(multiplier)) >> 64) as u64;
        divide_each!(i64, division, out, x, |n| (high_word(n) >> shift) as i64);
    }
}
