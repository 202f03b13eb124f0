//! The axes that an op works over.

use crate::Draw;
use crate::format::is_default;
use serde::{Deserialize, Serialize};
use twinops::Axes;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Over {
    /// `None` for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axes: Option<Vec<usize>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keepdims: bool,
}

impl Over {
    pub fn draw(draw: &mut Draw, rank: usize) -> Self {
        let mut axes: Vec<_> = (0..rank).filter(|_| draw.rng.bool()).collect();
        axes.extend(draw.one_in(100).then(|| draw.below(rank + 1)));
        draw.rng.shuffle(&mut axes);
        Self { axes: (!draw.one_in(4)).then_some(axes), keepdims: draw.one_in(4) }
    }

    pub fn axes(&self) -> Axes {
        self.axes.as_deref().map_or_else(Axes::default, Axes::from).keepdims(self.keepdims)
    }

    pub fn slices(&self, shape: &[usize]) -> usize {
        let is_kept = |axis: &usize| self.axes.as_ref().is_some_and(|axes| !axes.contains(axis));
        (0..shape.len()).filter(is_kept).map(|axis| shape[axis]).product()
    }
}
