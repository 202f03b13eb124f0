//! `histogram_with`

use super::common::axes::Over;
use super::common::binning::{self, Binning};
use super::common::terms::weights;
use crate::format::is_default;
use crate::registry::{Entries, Entry};
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{BinRule, Bins, CountOptions, HistogramOptions, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Histogram, 90)]));

struct Histogram;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    bins: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    f16_as_f32: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    density: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    over: Over,
}

impl Op for Histogram {
    type Params = Params;
    const RESULTS: &[&str] = &["result", "edges"];
    const SETTINGS: &[&str] = binning::SETTINGS;

    fn name(&self) -> &str {
        "histogram_with"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let (size, rank) = (draw.size(), draw.rank().min(7));
        let shape = draw.shape(size, rank);
        let rule = draw.one_in(10).then(|| draw.pick(&["sturges", "sqrt", "rice"]).to_owned());
        let over = if rule.is_none() && draw.rng.bool() {
            Over::draw(draw, rank)
        } else {
            Over::default()
        };
        let cells = draw.cells().div_ceil(16 * over.slices(&shape).max(1));
        let binning = Binning::with_bins(draw, cells);
        let mut arguments = match draw.below(3) {
            0 if rule.is_none() => Arguments::new().input("edges", binning.edges(draw)),
            1 if rule.is_none() => binning.range(draw, false),
            _ => Arguments::new(),
        };
        let has_bins = !arguments.inputs.is_empty();
        let x = if has_bins {
            binning.with_outliers(draw, &shape)
        } else {
            binning.with_extremes(draw, &shape, false)
        };
        arguments = arguments.input("x", x);
        if rule.is_none() && draw.rng.bool() {
            let shape = draw.rarely_wrong(&shape);
            arguments = arguments.input("weights", weights(draw, &shape));
        }
        let Binning { bins, f16_as_f32, .. } = binning;
        (Params { bins, rule, f16_as_f32, density: draw.one_in(8), over }, arguments)
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let equal = HistogramOptions::new(params.bins).f16_as_f32(params.f16_as_f32);
        let equal = binning::with_range(equal, tensors.arguments(), false)?.unwrap_or(equal);
        let bins: Bins<'_> = match (tensors.get("edges"), &params.rule) {
            (Some(edges), _) => edges.into(),
            (_, Some(rule)) => (rule.parse::<BinRule>()?, equal).into(),
            _ => equal.into(),
        };
        let options = CountOptions::new().density(params.density).over(params.over.axes());
        let options = tensors.get("weights").into_iter().fold(options, CountOptions::weights);
        let histogram = twinops::histogram_with(&tensors["x"], bins, options)?;
        Ok(vec![histogram.counts, histogram.edges])
    }

    fn validate(&self, _: &Params, arguments: &Arguments) -> Result<(), String> {
        let optional =
            ["edges", "weights"].into_iter().filter(|name| arguments.get(name).is_some());
        binning::validate(arguments, &optional.chain(["x"]).collect::<Vec<_>>(), false, false)
    }
}
