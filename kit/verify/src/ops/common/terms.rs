//! The terms of sums.

use crate::{Array, Draw};
use twinops::DType;

/// Floats are often finite, of both signs, and of any spread of exponents, so that carries, ties and
/// cancellation come about.
pub fn terms(draw: &mut Draw, dtype: DType, shape: &[usize]) -> Array {
    if !dtype.is_float() || draw.one_in(3) {
        return draw.any_array(dtype, shape);
    }
    let reach = match dtype {
        DType::F16 => 14,
        DType::F64 => 1020,
        _ => 126,
    };
    let (spread, shift) = (draw.between(1, 2 * reach as usize) as i32, draw.pick(&[0.0, 0.5]));
    let least = if draw.rng.bool() { -spread / 2 } else { draw.rng.i32(-reach..=reach - spread) };
    let are_powers = draw.one_in(3);
    draw.array(dtype, shape, |draw| {
        let size = if are_powers { f64::from(draw.rng.bool()) } else { draw.fraction() };
        (size - shift) * 2f64.powi(least + draw.rng.i32(0..=spread))
    })
}

pub fn weights(draw: &mut Draw, shape: &[usize]) -> Array {
    let dtype = mostly_float(draw);
    terms(draw, dtype, shape)
}

pub fn mostly_float(draw: &mut Draw) -> DType {
    if draw.rng.bool() { draw.dtype(DType::is_float) } else { draw.dtype(|_| true) }
}
