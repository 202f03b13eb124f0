//! Dividing ints by one positive number, or raising them to it, with only multiplications.

use super::rounding::Rounding;
use crate::DType;
use multiversion::multiversion;
use twinops_kernels::dtype::{extend_int, int_value};
use twinops_kernels::index::Divisor;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::Kind;

#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    Division(Division),
    Power(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Division {
    rounding: Rounding,
    divisor: i64,
    /// As in [`Divisor`], for dividends below 2^63.
    multiplier: u64,
    shift: u32,
}

impl Shortcut {
    /// `None` unless these bits are a positive int, and the kind is a power or divides ints that fit `i64`.
    pub fn new(kind: Kind, dtype: DType, bits: u64) -> Option<Self> {
        let number = dtype.is_int().then(|| int_value(dtype, bits))?;
        let number = u64::try_from(number).ok().filter(|&number| number > 0)?;
        if kind == Kind::Power {
            return Some(Self::Power(number));
        }
        let rounding = Rounding::of(kind).filter(|_| dtype != DType::U64)?;
        let shift = number.next_power_of_two().ilog2();
        let multiplier = (1u128 << (63 + shift)).div_ceil(number.into()) as u64;
        Some(Self::Division(Division { rounding, divisor: number as i64, multiplier, shift }))
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+bmi2"))]
pub(super) fn apply<T: Number>(shortcut: &Shortcut, out: &mut [T], x: &[T]) {
    if const { !T::DTYPE.is_int() } {
        unreachable!("a shortcut is for ints");
    } else {
        match *shortcut {
            Shortcut::Power(exponent) => power(exponent, out, x),
            Shortcut::Division(division) => match division.rounding {
                // This one needs no remainder, which is a third of the work.
                Rounding { rounds_down: true, gives_remainder: false } => {
                    let rounding = Rounding { rounds_down: true, gives_remainder: false };
                    divide(Division { rounding, ..division }, out, x)
                }
                _ => divide(division, out, x),
            },
        }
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

#[inline(always)]
fn divide<T: Number>(division: Division, out: &mut [T], x: &[T]) {
    if const { size_of::<T>() < 4 || matches!(T::DTYPE, DType::I32) } {
        let divisor = Divisor::new(division.divisor as usize);
        divide_each!(i32, division, out, x, |n: i32| divisor.div_rem(n as u32).0 as i32);
    } else {
        let Division { multiplier, shift, .. } = division;
        divide_each!(i64, division, out, x, |n| (high_word(2 * n as u64, multiplier) >> shift)
            as i64);
    }
}

/// The upper half of a product. x86's vectors give it only from products of 32 bits.
#[inline(always)]
fn high_word(a: u64, b: u64) -> u64 {
    if !cfg!(target_arch = "x86_64") {
        return ((u128::from(a) * u128::from(b)) >> 64) as u64;
    }
    let (high, low) = (|word: u64| word >> 32, |word: u64| word & u64::from(u32::MAX));
    let first = high(a) * low(b) + high(low(a) * low(b));
    let second = low(a) * high(b) + low(first);
    high(a) * high(b) + high(first) + high(second)
}

/// A pass over a batch for each bit of the exponent, from the highest down.
#[inline(always)]
fn power<T: Number>(exponent: u64, out: &mut [T], x: &[T]) {
    const BATCH: usize = 256;
    let times = |a: T, b: T| T::from_bits(a.to_bits().wrapping_mul(b.to_bits()));
    for (out, x) in out.chunks_mut(BATCH).zip(x.chunks(BATCH)) {
        out.copy_from_slice(x);
        for bit in (0..exponent.ilog2()).rev() {
            let is_set = exponent >> bit & 1 != 0;
            for (result, &x) in out.iter_mut().zip(x) {
                let square = times(*result, *result);
                *result = if is_set { times(square, x) } else { square };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::loops;
    use super::*;
    use twinops_kernels::ops::broadcast::formula::Formula;

    fn agrees_with_the_formulas<T: Number>() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = (0..64).flat_map(|bit| {
            [-1, 0, 1, random.i64(..) >> (63 - bit)].map(|by| (1i64 << bit).wrapping_add(by))
        });
        let x: Vec<_> = edges
            .flat_map(|edge| [edge, edge.wrapping_neg()].map(|int| T::from_bits(int as u64)))
            .collect();
        let bits = |ints: &[T]| ints.iter().map(|int| int.to_bits()).collect::<Vec<_>>();
        use Kind::*;
        for kind in [Divide, Remainder, FloorDivide, FloorRemainder, Power] {
            for &y in &x {
                let Some(shortcut) = Shortcut::new(kind, T::DTYPE, y.to_bits()) else { continue };
                let (mut found, mut expected, all) = (x.clone(), x.clone(), vec![y; x.len()]);
                apply(&shortcut, &mut found, &x);
                loops::apply(Formula::new(kind), bytemuck::cast_slice_mut(&mut expected), &x, &all);
                assert_eq!(bits(&found), bits(&expected), "{kind:?} by {:#x}", y.to_bits());
            }
        }
    }

    #[test]
    fn every_edge_agrees_with_the_formulas() {
        agrees_with_the_formulas::<i8>();
        agrees_with_the_formulas::<u16>();
        agrees_with_the_formulas::<i32>();
        agrees_with_the_formulas::<u32>();
        agrees_with_the_formulas::<i64>();
        agrees_with_the_formulas::<u64>();
    }
}
