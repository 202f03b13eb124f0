//! `scatter_nd` and `index_add`. A given output is filled with the data, and scattered onto in place.

use super::common::indices::{any_int, indices};
use super::common::terms::{mostly_float, terms};
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{Result, ScatterReduction, Tensor, ViewMut};

inventory::submit!(Entries(|| {
    vec![Entry::new(Scatter { on_axis: false }, 55), Entry::new(Scatter { on_axis: true }, 25)]
}));

struct Scatter {
    on_axis: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    #[serde(skip_serializing_if = "Option::is_none")]
    reduction: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    axis: Option<usize>,
}

impl Params {
    fn reduction(&self) -> Result<ScatterReduction> {
        self.reduction.as_deref().unwrap_or("none").parse()
    }
}

impl Op for Scatter {
    type Params = Params;

    fn name(&self) -> &str {
        if self.on_axis { "index_add" } else { "scatter_nd" }
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dtype, size) = (mostly_float(draw), draw.size());
        let (slice_len, slice_rank) = (draw.between(1, size), draw.pick(&[0, 0, 1, 1, 1, 2, 3]));
        let slice = draw.shape(slice_len, slice_rank);
        let left = size / slice.iter().product::<usize>().max(1);
        let depth = if self.on_axis { 1 } else { draw.pick(&[0, 1, 1, 1, 1, 2, 2, 3]) };
        let (slices, tuple_rank) = (draw.between(1, 4 * left), draw.pick(&[0, 1, 1, 1, 1, 2, 3]));
        let (indexed, tuples) = (draw.shape(slices, depth), draw.shape(left, tuple_rank));
        let axis = self.on_axis.then(|| draw.below(slice_rank + 1));
        let (before, after) = slice.split_at(axis.unwrap_or(0));

        let whole = draw.rarely_wrong(&[before, &tuples, after].concat());
        let updates = if draw.one_in(4) { draw.stretching_to(&whole) } else { whole };
        let picks =
            [&tuples[..], if self.on_axis { &[] } else { std::slice::from_ref(&depth) }].concat();
        let index_type = any_int(draw, slices);
        let arguments = Arguments::new()
            .input("data", terms(draw, dtype, &[before, &indexed, after].concat()))
            .input("indices", indices(draw, &picks, &indexed, index_type))
            .input("updates", terms(draw, dtype, &updates));
        let reduction = draw.pick(&["none", "add", "add", "min", "max"]);
        (
            Params { reduction: (!self.on_axis).then(|| reduction.into()), axis },
            arguments.output(dtype),
        )
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let [data, indices, updates] = ["data", "indices", "updates"].map(|name| &tensors[name]);
        Ok(vec![match params.axis {
            Some(axis) => twinops::index_add(data, axis, indices, updates)?,
            None => twinops::scatter_nd(data, indices, updates, params.reduction()?)?,
        }])
    }

    fn tolerance(&self, _: &Self::Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        match (self.on_axis, params) {
            (true, Params { axis: Some(_), reduction: None })
            | (false, Params { axis: None, .. }) => {
                arguments.check_tensors(&["data", "indices", "updates"], &[])
            }
            (true, _) => Err("needs an `axis`, and no `reduction`".into()),
            (false, _) => Err("takes no `axis`".into()),
        }
    }

    fn output_shape(&self, _: &Params, arguments: &Arguments) -> Option<Vec<usize>> {
        Some(arguments["data"].shape().to_vec())
    }

    fn run_into(
        &self,
        params: &Params,
        tensors: &Tensors,
        mut out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        let [data, indices, updates] = ["data", "indices", "updates"].map(|name| &tensors[name]);
        out.copy_from(data)?;
        match params.axis {
            Some(axis) => twinops::index_add_in_place(out, axis, indices, updates)?,
            None => twinops::scatter_nd_in_place(out, indices, updates, params.reduction()?)?,
        }
        Ok(Vec::new())
    }
}
