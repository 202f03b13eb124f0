//! Random histograms.

use super::Draw;
use crate::array::{Array, bits_near, float_value, int_limits, truncate};
use crate::call::{Binning, Call, Op};
use twinops::DType;

pub(super) fn call(draw: &mut Draw) -> (Call, DType) {
    let dtype = if draw.one_in(3) { draw.dtype(DType::is_float) } else { draw.dtype(|_| true) };
    let shape = draw.any_shape();
    let bins = match draw.rng.u32(..300) {
        0 => 0,
        // Some strategies pay only with a few samples to each bin.
        1..100 => shape.iter().product::<usize>() / draw.between(1, 16) + 1,
        _ => draw.cells(),
    };
    let (ends, has_range) = (ends(draw, dtype, bins), draw.rng.bool());
    let mut x = if draw.one_in(8) {
        draw.any_array(dtype, &shape)
    } else if has_range {
        around(draw, dtype, &shape, bins, ends)
    } else {
        spanning(draw, dtype, &shape, bins, ends)
    };
    if draw.one_in(if has_range { 2 } else { 8 }) {
        draw.plant(&mut x, |draw, _| draw.nasty(dtype));
    }
    let binning = Binning {
        bins,
        range: has_range.then_some(ends),
        fixed_width: has_range && draw.one_in(3),
        f16_as_f32: dtype == DType::F16 && !draw.one_in(3),
    };
    (Call::new(Op::Histogram(binning), [x]), draw.count_dtype())
}

fn ends(draw: &mut Draw, dtype: DType, bins: usize) -> [f64; 2] {
    let ordered = |a: f64, b: f64| [a.min(b), a.max(b)];
    match draw.rng.u32(..20) {
        0 => [(); 2].map(|()| float_value(dtype, draw.nasty(dtype))),
        1 | 2 => {
            let [a, b] = [(); 2].map(|()| float_value(dtype, truncate(dtype, draw.rng.u64(..))));
            ordered(a, b)
        }
        3 | 4 => {
            // Bins only a few representable values wide, subnormal ones included.
            let start = if draw.one_in(4) { 0 } else { draw.everyday(dtype) };
            let end = start.wrapping_add((bins + draw.between(1, 8 * bins)) as u64);
            ordered(float_value(dtype, start), float_value(dtype, truncate(dtype, end)))
        }
        5..9 => {
            // Edges on whole numbers, or halfway between them.
            let low = draw.pick(&[0.0, 0.0, -0.5, 1.0, -128.0]);
            [low, low + bins as f64 * draw.pick(&[1.0, 1.0, 2.0, 0.25, 3.0])]
        }
        9..14 if !dtype.is_float() => {
            let (least, greatest) = int_limits(dtype);
            let share = if draw.rng.bool() { 1.0 } else { draw.rng.f64() };
            [least as f64 * share, greatest as f64 * share + draw.pick(&[0.0, 1.0])]
        }
        9 | 10 => draw.pick(&[[0.0, 1.0], [-1.0, 1.0], [-4.0, 4.0], [0.0, 0.99]]),
        _ => {
            let scale = 10f64.powi(draw.rng.i32(if dtype.is_float() { -3..4 } else { 1..6 }));
            let low = (draw.rng.f64() - 0.7) * scale;
            [low, low + (draw.rng.f64() + 0.1) * scale]
        }
    }
}

/// Values in and a little outside the range, many of them on or beside an edge.
fn around(draw: &mut Draw, dtype: DType, shape: &[usize], bins: usize, ends: [f64; 2]) -> Array {
    let ([low, high], edge_rarity) = (ends, draw.pick(&[1, 2, 50]));
    let step = (high - low) / bins as f64;
    draw.array(dtype, shape, |draw| {
        if draw.one_in(edge_rarity) {
            let edge = bits_near(dtype, draw.rng.usize(..=bins) as f64 * step + low);
            edge.wrapping_add_signed(draw.pick(&[0, 0, 1, -1, 2, -2]))
        } else {
            bits_near(dtype, low + (high - low) * (draw.rng.f64() * 1.1 - 0.05))
        }
    })
}

/// As [`around`], but with the ends as the least and greatest value, so the edges are the same.
fn spanning(draw: &mut Draw, dtype: DType, shape: &[usize], bins: usize, ends: [f64; 2]) -> Array {
    let limits = ends.map(|end| bits_near(dtype, end));
    let [low, high] = limits.map(|bits| float_value(dtype, bits));
    let mut x = around(draw, dtype, shape, bins, [low, high]);
    let inside = bits_near(dtype, low / 2.0 + high / 2.0);
    for bits in &mut x.bits {
        if !(low..=high).contains(&float_value(dtype, *bits)) {
            *bits = inside;
        }
    }
    if !draw.one_in(6) {
        limits.into_iter().for_each(|limit| draw.plant(&mut x, |_, _| limit));
    }
    x
}
