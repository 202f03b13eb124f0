//! Random confusion matrices.

use super::Draw;
use crate::array::{Array, bits_near, int_limits, int_value, truncate};
use crate::call::{Call, Classes, Op};
use twinops::DType;

pub(super) fn call(draw: &mut Draw) -> (Call, DType) {
    let (shape, is_inferred) = (draw.any_shape(), draw.one_in(4));
    let count = if draw.one_in(6) { draw.between(2, 40) } else { draw.cells().isqrt() };
    let label_dtype = label_dtype(draw);
    let prediction_dtype = if draw.rng.bool() { label_dtype } else { self::label_dtype(draw) };
    let mut labels = classes_below(draw, count, label_dtype, &shape);
    let prediction_shape = draw.rarely_wrong(&shape);
    let mut predictions = classes_below(draw, count, prediction_dtype, &prediction_shape);
    if draw.rng.bool() {
        // A good model, which crowds the diagonal.
        for (prediction, &label) in predictions.bits.iter_mut().zip(&labels.bits) {
            if label as i128 <= int_limits(prediction_dtype).1 && !draw.one_in(10) {
                *prediction = label;
            }
        }
    }

    let ignore_label = draw.one_in(3).then(|| {
        let label = draw.pick(&[255, 255, -100, -1, 0, count as i128 - 1, count as i128, 1 << 32]);
        let bits = truncate(label_dtype, label as u64);
        // If it wraps it is not ignored, and would ask for an enormous inferred matrix.
        if !is_inferred || int_value(label_dtype, bits) == label {
            draw.plant(&mut labels, |_, _| bits);
        }
        label
    });
    let skip_out_of_range = draw.one_in(3);
    for array in [&mut labels, &mut predictions] {
        if draw.one_in(if skip_out_of_range && !is_inferred { 2 } else { 10 }) {
            let dtype = array.dtype;
            draw.plant(array, |draw, _| stray(draw, dtype, count, is_inferred));
        }
    }

    let weights = draw.one_in(3).then(|| weights(draw, &shape));
    let result_dtype = match &weights {
        Some(weights) if weights.dtype.is_float() => DType::F64,
        Some(weights) if weights.dtype.size() > 2 => DType::I64,
        _ => draw.count_dtype(),
    };
    let classes =
        Classes { count: (!is_inferred).then_some(count), skip_out_of_range, ignore_label };
    let inputs = [labels, predictions].into_iter().chain(weights);
    (Call::new(Op::Confusion(classes), inputs), result_dtype)
}

fn label_dtype(draw: &mut Draw) -> DType {
    let usual = [DType::U8, DType::I32, DType::I64];
    if draw.rng.bool() { draw.pick(&usual) } else { draw.dtype(|dtype| !dtype.is_float()) }
}

fn classes_below(draw: &mut Draw, count: usize, dtype: DType, shape: &[usize]) -> Array {
    let last = (count as i128 - 1).min(int_limits(dtype).1) as u64;
    draw.array(dtype, shape, |draw| draw.rng.u64(..=last))
}

/// A value that is likely not a class, though its low bits may be one.
fn stray(draw: &mut Draw, dtype: DType, count: usize, is_inferred: bool) -> u64 {
    let (class, nasty) = (draw.rng.u64(..count as u64), draw.nasty(dtype));
    let alias = class + (1 << draw.pick(&[8, 16, 32, 63]));
    let bits = truncate(dtype, draw.pick(&[count as u64, u64::MAX, alias, nasty]));
    let would_be_huge = (count as i128 + 1..1 << 23).contains(&int_value(dtype, bits));
    if is_inferred && would_be_huge { class } else { bits }
}

fn weights(draw: &mut Draw, shape: &[usize]) -> Array {
    let dtype = if draw.rng.bool() { draw.dtype(DType::is_float) } else { draw.dtype(|_| true) };
    if dtype.is_float() && draw.one_in(3) {
        draw.array(dtype, shape, |draw| bits_near(dtype, draw.rng.f64()))
    } else {
        draw.any_array(dtype, shape)
    }
}
