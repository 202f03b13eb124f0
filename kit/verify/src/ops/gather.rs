//! `gather_nd`

use super::common::indices::indices;
use super::common::shapes::outer;
use crate::array::truncate;
use crate::draw::MOST_AXES;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{DType, Result, Tensor, ViewMut};

inventory::submit!(Entries(|| vec![Entry { always_exact_nans: true, ..Entry::new(Gather, 115) }]));

struct Gather;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    batch_dims: Option<usize>,
}

impl Params {
    fn batch_dims(&self) -> usize {
        self.batch_dims.unwrap_or(0)
    }
}

impl Op for Gather {
    type Params = Params;

    fn name(&self) -> &str {
        "gather_nd"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let batch_dims = draw.pick(&[0, 0, 0, 0, 1, 1, 2, 3]);
        (Params { batch_dims: Some(batch_dims) }, arguments(draw, batch_dims))
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::gather_nd(&tensors["data"], &tensors["indices"], params.batch_dims())?])
    }

    fn tolerance(&self, _: &Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["data", "indices"], &[])
    }

    fn output_shape(&self, params: &Params, arguments: &Arguments) -> Option<Vec<usize>> {
        let [data, indices] = ["data", "indices"].map(|name| arguments[name].shape());
        let indexed = params.batch_dims().saturating_add(indices.last().copied().unwrap_or(0));
        Some([outer(indices), data.get(indexed..).unwrap_or(&[])].concat())
    }

    fn run_into(
        &self,
        params: &Params,
        tensors: &Tensors,
        out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        twinops::gather_nd_into(&tensors["data"], &tensors["indices"], params.batch_dims(), out)?;
        Ok(Vec::new())
    }
}

fn arguments(draw: &mut Draw, batch_dims: usize) -> Arguments {
    let mut axes_within = |usual: &[usize], taken: usize| {
        let room = MOST_AXES - batch_dims - taken;
        if draw.one_in(10) { draw.rng.usize(..=room) } else { draw.pick(usual).min(room) }
    };
    let depth = axes_within(&[1, 1, 1, 2, 2, 3], 0);
    let slice_rank = axes_within(&[0, 0, 1, 1, 1, 2, 3], depth);
    let tuple_rank = axes_within(&[0, 1, 1, 1, 1, 2, 3], slice_rank.max(1));

    // Each part of the result takes a share of what the parts before it left.
    let (size, table_size) = (draw.size(), draw.size());
    let mut taken = 1;
    let mut part = |draw: &mut Draw, rank: usize, most: usize| {
        let share = draw.between(1, (size / taken).min(most));
        let shape = draw.shape(share, rank);
        taken *= shape.iter().product::<usize>().max(1);
        shape
    };
    let (slice, batch) = (part(draw, slice_rank, size), part(draw, batch_dims, 300));
    let tuples = draw.shape(size / taken, tuple_rank);
    let indexed = draw.shape((table_size / taken).max(3), depth);

    let dtype = draw.dtype(|_| true);
    let shape = [&batch[..], &indexed, &slice].concat();
    let bits = (0..shape.iter().product()).map(|_: usize| truncate(dtype, draw.rng.u64(..)));
    let data = Array { dtype, bits: bits.collect(), shape };
    let shape = [&draw.rarely_wrong(&batch)[..], &tuples, &[depth]].concat();
    let index_type = draw.pick(&[DType::I32, DType::I64]);
    let indices = indices(draw, &shape, &indexed, index_type);
    Arguments::new().input("data", data).input("indices", indices).output(dtype)
}
