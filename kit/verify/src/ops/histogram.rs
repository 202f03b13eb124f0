//! `histogram`, with and without `fixed_width`.

use super::common::binning::{self, Binning};
use crate::format::is_default;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{HistogramOptions, Result, Tensor, ViewMut};

inventory::submit!(Entries(|| {
    vec![
        Entry::new(Histogram { fixed_width: false }, 130),
        Entry::new(Histogram { fixed_width: true }, 25),
    ]
}));

struct Histogram {
    fixed_width: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    bins: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    f16_as_f32: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    finite: bool,
}

impl Histogram {
    fn options(&self, params: &Params, tensors: &Tensors) -> Result<HistogramOptions> {
        let options = HistogramOptions::new(params.bins).f16_as_f32(params.f16_as_f32);
        let ranged = binning::with_range(options, tensors.arguments(), self.fixed_width)?;
        Ok(ranged.unwrap_or(if params.finite { options.finite() } else { options }))
    }
}

impl Op for Histogram {
    type Params = Params;
    const RESULTS: &[&str] = &["result", "edges"];
    const SETTINGS: &[&str] = binning::SETTINGS;

    fn name(&self) -> &str {
        if self.fixed_width { "histogram_fixed_width" } else { "histogram" }
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let shape = draw.any_shape();
        let binning = Binning::draw(draw, shape.iter().product());
        let has_range = self.fixed_width || draw.rng.bool();
        let finite = !has_range && draw.one_in(4);
        let arguments = if has_range {
            binning.range(draw, self.fixed_width).input("x", binning.with_outliers(draw, &shape))
        } else {
            Arguments::new().input("x", binning.with_extremes(draw, &shape, finite))
        };
        let Binning { bins, f16_as_f32, .. } = binning;
        (Params { bins, f16_as_f32, finite }, arguments.output(draw.count_dtype()))
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let histogram = twinops::histogram(&tensors["x"], self.options(params, tensors)?)?;
        Ok(vec![histogram.counts, histogram.edges])
    }

    fn simpler(&self, params: &Params, arguments: &Arguments) -> Vec<(Params, Arguments)> {
        let with_bins = |bins| (Params { bins, ..*params }, arguments.clone());
        fewer(params.bins).into_iter().map(with_bins).collect()
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        binning::validate(arguments, &["x"], self.fixed_width, params.finite)
    }

    fn output_shape(&self, params: &Params, _: &Arguments) -> Option<Vec<usize>> {
        Some(vec![params.bins])
    }

    fn run_into(
        &self,
        params: &Params,
        tensors: &Tensors,
        out: ViewMut<'_>,
    ) -> Result<Vec<Tensor>> {
        Ok(vec![twinops::histogram_into(&tensors["x"], self.options(params, tensors)?, out)?])
    }
}
