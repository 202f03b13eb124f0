//! Labels and predictions, and the rules for counting them.

use crate::array::{int_limits, int_value, truncate};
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
        let shape = draw.rarely_wrong(shape);
        let mut predictions = classes_below(draw, self.count, prediction_dtype, &shape);
        if draw.rng.bool() {
            // A good model, which crowds the diagonal.
            for (prediction, &label) in predictions.bits.iter_mut().zip(&labels.bits) {
                if label as i128 <= int_limits(prediction_dtype).1 && !draw.one_in(10) {
                    *prediction = label;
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
        let bits = truncate(labels.dtype, label as u64);
        // If it wraps it is not ignored, and would ask for an enormous inferred matrix.
        if !self.is_inferred() || int_value(labels.dtype, bits) == label {
            draw.plant(labels, &mut |_, _| bits);
        }
    }

    fn plant_strays(&self, draw: &mut Draw, array: &mut Array) {
        if draw.one_in(if self.classes.skips() && !self.is_inferred() { 2 } else { 10 }) {
            let dtype = array.dtype;
            draw.plant(array, &mut |draw, _| stray(draw, dtype, self.count, self.is_inferred()));
        }
    }
}

fn label_dtype(draw: &mut Draw) -> DType {
    let usual = [DType::U8, DType::I32, DType::I64];
    if draw.rng.bool() { draw.pick(&usual) } else { draw.dtype(|dtype| !dtype.is_float()) }
}

fn classes_below(draw: &mut Draw, count: usize, dtype: DType, shape: &[usize]) -> Array {
    let last = (count as i128 - 1).min(int_limits(dtype).1) as u64;
    draw.array_of_bits(dtype, shape, &mut |draw| draw.rng.u64(..=last))
}

/// A value that is likely not a class, though its low bits may be one.
fn stray(draw: &mut Draw, dtype: DType, count: usize, is_inferred: bool) -> u64 {
    let (class, nasty) = (draw.rng.u64(..count as u64), draw.nasty(dtype));
    let alias = class + (1 << draw.pick(&[8, 16, 32, 63]));
    let bits = truncate(dtype, draw.pick(&[count as u64, u64::MAX, alias, nasty]));
    let would_be_huge = (count as i128 + 1..MOST_CLASSES).contains(&int_value(dtype, bits));
    if is_inferred && would_be_huge { class } else { bits }
}
