//! `histogramdd`. Coordinate `k` is `x_k`, and may have `edges_k` or a `range_k`.

use super::common::batches::name;
use super::common::binning::Binning;
use super::common::terms::weights;
use crate::format::is_default;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Array, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{Bins, CountOptions, DType, HistogramOptions, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Joint, 40)]));

struct Joint;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    bins: Vec<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    density: bool,
}

impl Op for Joint {
    type Params = Params;
    const RESULTS: &[&str] = &["result", "edges"];
    const SETTINGS: &[&str] = &["range_0", "range_1", "range_2", "range_3"];

    fn name(&self) -> &str {
        "histogramdd"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (dimensions, cells) = (draw.pick(&[1, 2, 2, 2, 2, 3, 4]), draw.cells().div_ceil(8));
        let (bins, shape) = (draw.shape(cells, dimensions), [draw.size()]);
        let mut arguments = Arguments::new();
        for (k, &bins) in bins.iter().enumerate() {
            let binning = Binning::with_bins(draw, bins);
            let x = match draw.below(4) {
                0 => binning.with_extremes(draw, &shape, false),
                choice => {
                    arguments = match choice {
                        1 => arguments.input(&name("edges", k), binning.edges(draw)),
                        _ => arguments
                            .input(&name("range", k), Array::new(DType::F64, &[2], &binning.ends)),
                    };
                    binning.with_outliers(draw, &shape)
                }
            };
            arguments = arguments.input(&name("x", k), x);
        }
        if draw.one_in(3) {
            arguments = arguments.input("weights", weights(draw, &shape));
        }
        (Params { bins, density: draw.one_in(8) }, arguments)
    }

    /// The edges are the last coordinate's.
    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let coordinate = |(k, &bins): (usize, &usize)| {
            let range = tensors.arguments().get(&name("range", k));
            let ends: Vec<_> = range.into_iter().flat_map(Array::values).collect();
            let bins: Bins<'_> = match (tensors.get(&name("edges", k)), &ends[..]) {
                (Some(edges), _) => edges.into(),
                (_, &[low, high]) => HistogramOptions::new(bins).range(low, high).into(),
                _ => bins.into(),
            };
            (&tensors[&name("x", k)], bins)
        };
        let coordinates: Vec<_> = params.bins.iter().enumerate().map(coordinate).collect();
        let options = CountOptions::new().density(params.density);
        let options = tensors.get("weights").into_iter().fold(options, CountOptions::weights);
        let mut joint = twinops::histogramdd(&coordinates, options)?;
        Ok([joint.counts].into_iter().chain(joint.edges.pop()).collect())
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        let names = |kind| (0..params.bins.len()).map(move |k| name(kind, k));
        let required: Vec<_> = names("x").collect();
        let optional: Vec<_> =
            names("edges").chain(names("range")).chain(["weights".into()]).collect();
        let [required, optional] =
            [&required, &optional].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        arguments.check_tensors(&required, &optional)
    }
}
