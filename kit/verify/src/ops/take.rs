//! `take` and `take_along_axis`

use super::common::indices::{any_int, indices};
use crate::draw::MOST_AXES;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| [false, true].map(|along| Entry::new(Take { along }, 15)).into()));

struct Take {
    along: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    axis: usize,
}

impl Op for Take {
    type Params = Params;

    fn name(&self) -> &str {
        if self.along { "take_along_axis" } else { "take" }
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, size, rank) = (draw.dtype(|_| true), draw.size(), draw.rank().max(1));
        let (mut shape, axis) = (draw.shape(size, rank), draw.below(rank));
        let count = draw.between(1, 2 * shape[axis]);
        let picks = if self.along {
            let mut picks = shape.clone();
            for len in picks.iter_mut().chain(&mut shape) {
                *len = if draw.one_in(6) { 1 } else { *len };
            }
            picks[axis] = count;
            picks
        } else {
            let rank = draw.pick(&[0, 1, 1, 2, 3]).min(MOST_AXES + 1 - rank);
            draw.shape(count, rank)
        };
        let index_type = any_int(draw, shape[axis]);
        let arguments = Arguments::new().input("data", draw.any_array(dtype, &shape));
        let indices = indices(draw, &picks, &[shape[axis]], index_type);
        (Params { axis }, arguments.input("indices", indices))
    }

    fn run(&self, &Params { axis }: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let take = if self.along { twinops::take_along_axis } else { twinops::take };
        Ok(vec![take(&tensors["data"], &tensors["indices"], axis)?])
    }

    fn tolerance(&self, _: &Self::Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["data", "indices"], &[])
    }
}
