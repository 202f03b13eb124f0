//! The division and powers of ints, in forms that vector instructions can take.

use super::loops;
use super::rounding::Rounding;
use multiversion::multiversion;
use twinops_kernels::dtype::extend_int;
use twinops_kernels::number::Number;
use twinops_kernels::ops::broadcast::formula::{Formula, Kind};

const BATCH: usize = 256;
/// Ints of this many bits, and one for a sign, divide exactly as `f64`s, and can be added to [`ANCHOR`].
const EXACT_BITS: u32 = 50;
/// Its last bit is worth 1, so adding a small int to its bits adds that to its value.
const ANCHOR: f64 = (3u64 << 51) as f64;

/// As [`loops::apply`], for a `T` that is an int.
pub(super) fn apply<T: Number>(formula: Formula, out: &mut [u8], x: &[T], y: &[T]) {
    let rounding = Rounding::of(formula.kind);
    if rounding.is_none() && formula.kind != Kind::Power {
        return loops::apply(formula, out, x, y);
    }
    let batches = bytemuck::cast_slice_mut::<_, T>(out).chunks_mut(BATCH);
    for ((out, x), y) in batches.zip(x.chunks(BATCH)).zip(y.chunks(BATCH)) {
        match rounding {
            Some(rounding) if divide(rounding, out, x, y) => {}
            Some(_) => loops::apply(formula, bytemuck::cast_slice_mut(out), x, y),
            None => power(out, x, y),
        }
    }
}

/// Does nothing, and says so, unless the operands are small enough.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn divide<T: Number>(rounding: Rounding, out: &mut [T], x: &[T], y: &[T]) -> bool {
    let offset = if T::DTYPE.is_signed_int() { 1 << EXACT_BITS } else { 0 };
    let spread =
        |ints: &[T]| ints.iter().fold(0, |all, int| all | int.to_bits().wrapping_add(offset));
    if size_of::<T>() == 8 && (spread(x) | spread(y)) >> (EXACT_BITS + 1) != 0 {
        return false;
    }
    for ((result, x), y) in out.iter_mut().zip(x).zip(y) {
        let [x, y] = [x, y].map(|value| extend_int(T::DTYPE, value.to_bits()));
        let [dividend, divisor] =
            [x, y].map(|int| f64::from_bits(ANCHOR.to_bits().wrapping_add(int)) - ANCHOR);
        let ratio = dividend / divisor;
        let quotient = if rounding.rounds_down { ratio.floor() } else { ratio.trunc() };
        let value = if rounding.gives_remainder { dividend - quotient * divisor } else { quotient };
        let bits = (value + ANCHOR).to_bits().wrapping_sub(ANCHOR.to_bits());
        *result = T::from_bits(if y == 0 { 0 } else { bits });
    }
    true
}

/// Squares and multiplies a whole batch for each bit of its exponents. A negative one counts as 0.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn power<T: Number>(out: &mut [T], x: &[T], y: &[T]) {
    let times = |a: T, b: T| T::from_bits(a.to_bits().wrapping_mul(b.to_bits()));
    let mut squares = [T::from_bits(0); BATCH];
    squares[..x.len()].copy_from_slice(x);
    out.fill(T::from_bits(1));
    let sign = u64::from(T::DTYPE.is_signed_int()) << (8 * size_of::<T>() - 1);
    let exponent = |y: &T| if y.to_bits() & sign == 0 { y.to_bits() } else { 0 };
    let used = y.iter().fold(0, |all, y| all | exponent(y));
    for bit in 0..u64::BITS - used.leading_zeros() {
        let wanted = T::from_bits(1 << bit).to_bits();
        for ((result, square), y) in out.iter_mut().zip(&mut squares).zip(y) {
            let is_factor = y.to_bits() & (wanted | sign) == wanted;
            *result = times(*result, if is_factor { *square } else { T::from_bits(1) });
            *square = times(*square, *square);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One edge at a time, so that a batch is small enough for floats whenever that edge is.
    fn agrees_with_the_formulas<T: Number>() {
        let near_powers = [1, 3, 7, 8, 15, 16, 31, 32, 49, 50, 51, 52, 53, 63]
            .into_iter()
            .flat_map(|bit| [-1, 0, 1].map(|by| (1i64 << bit).wrapping_add(by)));
        let edges: Vec<_> = near_powers.flat_map(|edge| [edge, edge.wrapping_neg()]).collect();
        let of = |value: &i64| T::from_bits(*value as u64);
        for limit in [7, (1 << 50) - 1, (1 << 51) - 1, 1 << 53, i64::MAX] {
            let within = |low: i64| edges.iter().filter(move |edge| (low..=limit).contains(edge));
            for y in [0, -limit].map(|low| within(low).map(of).collect::<Vec<_>>()) {
                for x in edges.iter().map(|edge| vec![of(edge); y.len()]) {
                    use Kind::*;
                    for kind in [Divide, Remainder, FloorDivide, FloorRemainder, Power] {
                        let [found, expected] = [apply::<T>, loops::apply::<T>].map(|apply| {
                            let mut out = y.clone();
                            apply(Formula::new(kind), bytemuck::cast_slice_mut(&mut out), &x, &y);
                            out.iter().map(|value| value.to_bits()).collect::<Vec<_>>()
                        });
                        assert_eq!(found, expected, "{kind:?} of {:#x}", x[0].to_bits());
                    }
                }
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
