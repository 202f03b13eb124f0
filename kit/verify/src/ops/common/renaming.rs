//! The options of a confusion matrix that rename its samples.

use crate::Draw;
use serde::{Deserialize, Serialize};
use twinops::ConfusionOptions;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Renaming {
    label_map: Vec<(i64, i64)>,
    prediction_map: Vec<(i64, i64)>,
    ignore_labels: Vec<i64>,
    outside_as_miss: bool,
}

impl Renaming {
    /// It names the values that labels and strays are likely to have.
    pub fn draw(draw: &mut Draw, classes: usize) -> Self {
        let any_value = |draw: &mut Draw| {
            let class = draw.below(classes) as i64;
            draw.pick(&[class, class, class, class, classes as i64, 255, -1, -100, 65535])
        };
        let map = |draw: &mut Draw| {
            let mut pairs = Vec::new();
            for _ in 0..draw.pick(&[0, 1, 4, classes]) {
                let to = if draw.one_in(12) { any_value(draw) } else { draw.below(classes) as i64 };
                pairs.push((any_value(draw), to));
            }
            pairs.sort_unstable();
            pairs.dedup_by_key(|pair| pair.0);
            pairs
        };
        Self {
            label_map: map(draw),
            prediction_map: map(draw),
            ignore_labels: (0..draw.below(4)).map(|_| any_value(draw)).collect(),
            outside_as_miss: draw.rng.bool(),
        }
    }

    pub fn added_to<'a>(&'a self, options: ConfusionOptions<'a>) -> ConfusionOptions<'a> {
        options
            .label_map(&self.label_map)
            .prediction_map(&self.prediction_map)
            .ignore_labels(&self.ignore_labels)
            .outside_as_miss(self.outside_as_miss)
    }
}
