//! `astype`

use crate::format::DTypeName;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{Result, Tensor, ViewMut};

inventory::submit!(Entries(|| vec![Entry::new(Cast, 50)]));

struct Cast;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    dtype: DTypeName,
}

impl Op for Cast {
    type Params = Params;

    fn name(&self) -> &str {
        "astype"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let ([source, target], shape) = ([(); 2].map(|()| draw.dtype(|_| true)), draw.any_shape());
        let arguments = Arguments::new().input("x", draw.any_array(source, &shape));
        (Params { dtype: DTypeName(target) }, arguments.output(target))
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::astype(&tensors["x"], params.dtype.0)?])
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["x"], &[])
    }

    fn output_shape(&self, _: &Params, arguments: &Arguments) -> Option<Vec<usize>> {
        Some(arguments["x"].shape().to_vec())
    }

    fn run_into(&self, _: &Params, tensors: &Tensors, out: ViewMut<'_>) -> Result<Vec<Tensor>> {
        twinops::astype_into(&tensors["x"], out).map(|()| Vec::new())
    }
}
