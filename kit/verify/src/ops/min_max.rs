//! `min_max` and `min_max_finite`

use super::common::binning::plant_non_finite;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| [false, true]
    .map(|finite| Entry::new(MinMax { finite }, 15))
    .into()));

struct MinMax {
    finite: bool,
}

impl Op for MinMax {
    type Params = ();

    fn name(&self) -> &str {
        if self.finite { "min_max_finite" } else { "min_max" }
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let (dtype, shape) = (draw.dtype(|_| true), draw.any_shape());
        let mut x = draw.any_array(dtype, &shape);
        // An extreme that few elements hold, so that no other thread makes up for a lost one.
        if draw.one_in(2) {
            draw.plant(&mut x, &mut |draw, _| draw.nasty(dtype));
        }
        if self.finite {
            plant_non_finite(draw, &mut x);
        }
        ((), Arguments::new().input("x", x))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        let extremes = if self.finite { twinops::min_max_finite } else { twinops::min_max };
        Ok(vec![extremes(&tensors["x"])?.to_tensor()])
    }

    fn validate(&self, (): &(), arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }
}
