//! `quantile`, or with several levels `quantiles`

use super::common::axes::Over;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Quantile, 20)]));

struct Quantile;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    over: Over,
}

impl Op for Quantile {
    type Params = Params;
    const SETTINGS: &[&str] = &["levels"];

    fn name(&self) -> &str {
        "quantile"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, size, rank) = (draw.dtype(|_| true), draw.size() / 4, draw.rank().min(7));
        let shape = draw.shape(size, rank);
        let over = Over::draw(draw, rank);
        // Each slice has cells of its own in every pass.
        let over =
            if over.slices(&shape) > 1 + draw.most_elements / 256 { Over::default() } else { over };
        let count = if draw.rng.bool() { Vec::new() } else { vec![draw.between(1, 12)] };
        let levels = draw.array(twinops::DType::F64, &count, |draw| match draw.one_in(3) {
            true => draw.pick(&[0.0, 0.5, 1.0]),
            false => draw.fraction(),
        });
        let x = draw.any_array(dtype, &shape);
        (Params { over }, Arguments::new().input("x", x).input("levels", levels))
    }

    fn run(&self, Params { over }: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let given = &tensors.arguments()["levels"];
        let levels: Vec<_> = given.values().collect();
        Ok(vec![match given.shape() {
            [] => twinops::quantile(&tensors["x"], levels[0], over.axes())?,
            _ => twinops::quantiles(&tensors["x"], &levels, over.axes())?,
        }])
    }

    fn tolerance(&self, _: &Self::Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["levels", "x"], &[])
    }
}
