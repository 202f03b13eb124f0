//! Labels and predictions, and the rules for counting them.

use crate::array::{bits_near, int_limits, truncate, whole_value};
use crate::draw::MOST_AXES;
use crate::{Array, Draw};
use serde::{Deserialize, Serialize};
use twinops::{ConfusionOptions, DType};

pub const MOST_CLASSES: i128 = 1 << 23;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub num_classes: Option<usize>,
    pub out_of_range: Option<OutOfRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignore_label: Option<i128>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutOfRange {
    Error,
    Ignore,
}

impl Classes {
    pub fn options(&self) -> ConfusionOptions<'static> {
        let options = ConfusionOptions::new().skip_out_of_range(self.skips());
        let options = self.num_classes.map_or(options, |count| options.classes(count));
        self.ignore_label.map_or(options, |label| options.ignore_label(label))
    }

    fn skips(&self) -> bool {
        self.out_of_range == Some(OutOfRange::Ignore)
    }
}

/// What the samples of a case are drawn for.
pub struct Rules {
    pub classes: Classes,
    /// The classes in use, even if the op is to infer them.
    pub count: usize,
}

impl Rules {
    pub fn draw(draw: &mut Draw, is_inferred: bool) -> Self {
        let count = if draw.one_in(6) { draw.between(2, 40) } else { draw.cells().isqrt() };
        let ignorable = [255, 255, -100, -1, 0, count as i128 - 1, count as i128, 1 << 32];
        let classes = Classes {
            num_classes: (!is_inferred).then_some(count),
            out_of_range: Some(if draw.one_in(3) { OutOfRange::Ignore } else { OutOfRange::Error }),
            ignore_label: draw.one_in(3).then(|| draw.pick(&ignorable)),
        };
        Self { classes, count }
    }

    pub fn labels(&self, draw: &mut Draw, shape: &[usize]) -> Array {
        let dtype = label_dtype(draw);
        let mut labels = classes_below(draw, self.count, dtype, shape);
        self.plant_ignored(draw, &mut labels);
        self.plant_strays(draw, &mut labels);
        labels
    }

    pub fn labels_and_predictions(&self, draw: &mut Draw, shape: &[usize]) -> [Array; 2] {
        let dtype = label_dtype(draw);
        let prediction_dtype = if draw.rng.bool() { dtype } else { label_dtype(draw) };
        let mut labels = classes_below(draw, self.count, dtype, shape);
        let shape = matching(draw, shape);
        let shape = draw.rarely_wrong(&shape);
        let mut predictions = classes_below(draw, self.count, prediction_dtype, &shape);
        if draw.rng.bool() {
            // A good model, which crowds the diagonal.
            for (prediction, label) in predictions.bits.iter_mut().zip(labels.ints()) {
                if label <= greatest_class(prediction_dtype) && !draw.one_in(10) {
                    *prediction = label_bits(prediction_dtype, label);
                }
            }
        }
        self.plant_ignored(draw, &mut labels);
        self.plant_strays(draw, &mut labels);
        self.plant_strays(draw, &mut predictions);
        [labels, predictions]
    }

    fn is_inferred(&self) -> bool {
        self.classes.num_classes.is_none()
    }

    fn plant_ignored(&self, draw: &mut Draw, labels: &mut Array) {
        let Some(label) = self.classes.ignore_label else { return };
        let bits = label_bits(labels.dtype, label);
        // If it wraps it is not ignored, and would ask for an enormous inferred matrix.
        if !self.is_inferred() || whole_value(labels.dtype, bits) == label {
            draw.plant(labels, &mut |_, _| bits);
        }
    }

    fn plant_strays(&self, draw: &mut Draw, array: &mut Array) {
        if draw.one_in(if self.classes.skips() && !self.is_inferred() { 2 } else { 10 }) {
            let dtype = array.dtype;
            let stray = match dtype.is_float() {
                true if draw.one_in(3) => fraction,
                true => whole_stray,
                false => int_stray,
            };
            draw.plant(array, &mut |draw, _| {
                let bits = stray(draw, dtype, self.count);
                let would_be_huge =
                    (self.count as i128 + 1..MOST_CLASSES).contains(&whole_value(dtype, bits));
                if self.is_inferred() && would_be_huge { 0 } else { bits }
            });
        }
    }
}

/// Mostly `shape`, and else one that differs from it by axes of length 1.
pub fn matching(draw: &mut Draw, shape: &[usize]) -> Vec<usize> {
    let mut shape = shape.to_vec();
    if draw.one_in(5) {
        shape.retain(|&len| len != 1 || draw.rng.bool());
        for _ in 0..draw.below(3).min(MOST_AXES - shape.len()) {
            shape.insert(draw.below(shape.len() + 1), 1);
        }
    }
    shape
}

fn label_dtype(draw: &mut Draw) -> DType {
    let usual = [DType::U8, DType::I32, DType::I64];
    if draw.rng.bool() { draw.pick(&usual) } else { draw.dtype(|_| true) }
}

/// The dtype holds every class up to this one.
fn greatest_class(dtype: DType) -> i128 {
    match dtype {
        DType::BF16 => 1 << 8,
        DType::F16 => 1 << 11,
        DType::F32 | DType::F64 => MOST_CLASSES,
        _ => int_limits(dtype).1,
    }
}

/// An int wraps, and a float is rounded.
fn label_bits(dtype: DType, label: i128) -> u64 {
    if dtype.is_float() { bits_near(dtype, label as f64) } else { truncate(dtype, label as u64) }
}

fn classes_below(draw: &mut Draw, count: usize, dtype: DType, shape: &[usize]) -> Array {
    let last = (count as i128 - 1).min(greatest_class(dtype)) as u64;
    draw.array_of_bits(dtype, shape, &mut |draw| label_bits(dtype, draw.rng.u64(..=last).into()))
}

/// A value that is likely not a class, though its low bits may be one.
fn int_stray(draw: &mut Draw, dtype: DType, count: usize) -> u64 {
    let (class, nasty) = (draw.rng.u64(..count as u64), draw.nasty(dtype));
    let alias = class + (1 << draw.pick(&[8, 16, 32, 63]));
    truncate(dtype, draw.pick(&[count as u64, u64::MAX, alias, nasty]))
}

/// A whole float that is likely not a class, or that a careless conversion would mistake.
fn whole_stray(draw: &mut Draw, dtype: DType, count: usize) -> u64 {
    let (alias, least_i64) = (draw.below(count) as f64 + 2f64.powi(32), i64::MIN as f64);
    bits_near(dtype, draw.pick(&[count as f64, -1.0, -0.0, alias, least_i64, -least_i64, 1e30]))
}

/// A float that is likely not whole.
fn fraction(draw: &mut Draw, dtype: DType, count: usize) -> u64 {
    let beside_a_class = label_bits(dtype, draw.below(count) as i128) + 1;
    let (negative, nasty) = (bits_near(dtype, -0.5), draw.nasty(dtype));
    draw.pick(&[beside_a_class, negative, bits_near(dtype, f64::NAN), nasty])
}
