//! `rescore`

use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::{Deserialize, Serialize};
use twinops::{DType, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Rescore, 20)]));

struct Rescore;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    k: usize,
    metric: String,
}

impl Op for Rescore {
    type Params = Params;
    const RESULTS: &[&str] = &["scores", "ids"];

    fn name(&self) -> &str {
        "rescore"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (size, dtypes) = (draw.size(), [DType::F32, DType::F16, DType::BF16, DType::I8]);
        let dimensions = draw.between(1, size.min(1000));
        let (dimensions, lists) =
            (draw.shape(dimensions, 1)[0], draw.shape((size / dimensions.max(32)).min(1 << 14), 2));
        let (n, outer) = (
            draw.between(1, size / dimensions.max(1)),
            if draw.one_in(8) { &[] } else { &lists[..1] },
        );
        let [vectors, queries] = [&[n], outer].map(|rows| {
            let dtype = draw.pick(&dtypes);
            draw.any_array(dtype, &[rows, &[dimensions]].concat())
        });
        let (id_type, shape) = (
            draw.pick(&[DType::I32, DType::I64]),
            draw.rarely_wrong(&[outer, &lists[1..]].concat()),
        );
        let mut ids = draw.array(id_type, &shape, |draw| draw.below(n + 1) as f64 - 1.0);
        if draw.one_in(10) {
            draw.plant(&mut ids, &mut |draw, _| draw.pick(&[n as u64, u64::MAX - 1]));
        }
        let params = Params {
            k: draw.between(1, 2 * lists[1]),
            metric: draw.pick(&["dot", "cosine", "l2"]).into(),
        };
        (
            params,
            Arguments::new().input("vectors", vectors).input("queries", queries).input("ids", ids),
        )
    }

    fn run(&self, Params { k, metric }: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let best = twinops::rescore(
            &tensors["vectors"],
            &tensors["queries"],
            &tensors["ids"],
            *k,
            metric.parse()?,
        )?;
        Ok(vec![best.scores, best.ids])
    }

    fn tolerance(&self, _: &Params, _: &Arguments, _: &Array) -> Tolerance {
        Tolerance::default().exact_nans()
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        arguments.check_tensors(&["ids", "queries", "vectors"], &[])
    }
}
