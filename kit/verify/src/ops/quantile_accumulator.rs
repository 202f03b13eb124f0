//! `quantile_accumulator`, whose result is every count that it keeps.

use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{QuantileAccumulator, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Accumulator, 15)]));

struct Accumulator;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    channel_axis: Option<isize>,
}

impl Op for Accumulator {
    type Params = Params;

    fn name(&self) -> &str {
        "quantile_accumulator"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, shape) = (draw.dtype(|_| true), draw.any_shape());
        // Each channel has a table of its own.
        let axis = Some(draw.below(shape.len() + 1))
            .filter(|&axis| shape.get(axis).is_some_and(|&len| len <= 16));
        (
            Params { channel_axis: axis.map(|axis| axis as isize) },
            Arguments::new().input("x", draw.any_array(dtype, &shape)),
        )
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let device = tensors.device();
        let mut seen = params.channel_axis.map_or_else(
            || QuantileAccumulator::new(device),
            |axis| QuantileAccumulator::per_channel(device, axis),
        );
        seen.update(&tensors["x"])?;
        let cells = seen.state()?.map_or_else(Vec::new, |state| state.cells);
        let shape = [cells.len(), 2];
        Ok(vec![Tensor::from_vec(cells.into_flattened(), &shape)?.to_device(device)?])
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }
}
