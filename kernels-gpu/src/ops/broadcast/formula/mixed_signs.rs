//! Exact predicates on a signed int and a `u64`, which no dtype holds both of. They run in `i64`,
//! with the `u64` passed as its bits.

use super::{Apply, Formula, Kind, Outcomes};
use crate::number::Int;

/// Flags in the parameter of [`Kind::MixedOrder`], above its outcomes.
pub const X_IS_UNSIGNED: u64 = 1 << 3;
pub const OF_MAGNITUDE: u64 = 1 << 4;

/// Marks a parameter that holds a quarter of its distance.
const QUARTERED: u64 = 1 << 63;

/// The parameter for the greatest distance that is within `eps`, which must not be negative. A
/// distance takes up to 65 bits, but an `f64` that large is a multiple of four.
pub fn distance_parameter(eps: f64) -> u64 {
    if eps < QUARTERED as f64 { eps as u64 } else { QUARTERED | (eps / 4.0) as i64 as u64 }
}

#[inline(always)]
pub(super) fn costly<T: Int, A: Apply<T>>(formula: Formula, apply: A) -> Option<A::Output> {
    let Formula { kind, parameter } = formula;
    let wide = |value: T, is_unsigned: bool| match is_unsigned {
        true => i128::from(value.to_bits()),
        false => i128::from(value.to_bits() as i64),
    };
    Some(match kind {
        Kind::MixedOrder => apply.predicate(move |x, y| {
            let x_is_unsigned = parameter & X_IS_UNSIGNED != 0;
            let (x, y) = (wide(x, x_is_unsigned), wide(y, !x_is_unsigned));
            let x = if parameter & OF_MAGNITUDE != 0 { x.abs() } else { x };
            Outcomes::from_parameter(parameter).pick(x < y, x == y, x > y)
        }),
        Kind::MixedWithin | Kind::MixedBeyond => apply.predicate(move |x, y| {
            let scale = if parameter & QUARTERED != 0 { 2 } else { 0 };
            let eps = i128::from(parameter & !QUARTERED) << scale;
            ((wide(x, false) - wide(y, true)).abs() > eps) == (kind == Kind::MixedBeyond)
        }),
        _ => return None,
    })
}
