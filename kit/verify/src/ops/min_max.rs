//! `min_max`

use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(MinMax, 25)]));

struct MinMax;

impl Op for MinMax {
    type Params = ();

    fn name(&self) -> &str {
        "min_max"
    }

    fn draw(&self, draw: &mut Draw) -> ((), Arguments) {
        let (dtype, shape) = (draw.dtype(|_| true), draw.any_shape());
        let mut x = draw.any_array(dtype, &shape);
        // An extreme that few elements hold, so that no other thread makes up for a lost one.
        if draw.one_in(2) {
            draw.plant(&mut x, &mut |draw, _| draw.nasty(dtype));
        }
        ((), Arguments::new().input("x", x))
    }

    fn run(&self, (): &(), tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::min_max(&tensors["x"])?.to_tensor()])
    }

    fn validate(&self, (): &(), arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }
}
