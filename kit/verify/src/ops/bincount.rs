//! `bincount`

use super::common::terms::weights;
use crate::array::int_limits;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Bincount, 45)]));

struct Bincount;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    minlength: usize,
}

impl Op for Bincount {
    type Params = Params;

    fn name(&self) -> &str {
        "bincount"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, shape) = (draw.dtype(|dtype| !dtype.is_float()), draw.any_shape());
        let is_weighted = !draw.one_in(3);
        let bins = if is_weighted { draw.cells().div_ceil(16) } else { draw.cells() };
        let end = (bins as i128).min(int_limits(dtype).1 + 1) as u64;
        let mut x = draw.array_of_bits(dtype, &shape, &mut |draw| draw.rng.u64(..end));
        if draw.one_in(15) && (dtype.is_signed_int() || dtype.size() == 8) {
            draw.plant(&mut x, &mut |_, _| u64::MAX);
        }
        let mut arguments = Arguments::new().input("x", x);
        if is_weighted {
            let shape = draw.rarely_wrong(&shape);
            arguments = arguments.input("weights", weights(draw, &shape));
        }
        (Params { minlength: draw.pick(&[0, bins, bins, bins / 2]) }, arguments)
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::bincount(&tensors["x"], tensors.get("weights"), params.minlength)?])
    }

    fn tolerance(&self, _: &Self::Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &["weights"])
    }
}
