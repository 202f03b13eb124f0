//! `HistogramAccumulator`. Without a range, it has that of the first batch's extremes.

use super::common::batches::{self, Merge, Portion};
use super::common::binning::{self, Binning};
use crate::format::is_default;
use crate::registry::{Entries, Entry};
use crate::shrink::fewer;
use crate::{Arguments, Draw, Op, Tensors};
use serde::{Deserialize, Serialize};
use twinops::{HistogramAccumulator, HistogramOptions, Outliers, Result, Tensor};

inventory::submit!(Entries(|| vec![Entry::new(Accumulator, 35)]));

struct Accumulator;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    bins: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    f16_as_f32: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    fixed_width: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    finite: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    merge: Option<Merge>,
}

impl Op for Accumulator {
    type Params = Params;
    const RESULTS: &[&str] = &["result", "edges", "outliers"];
    const SETTINGS: &[&str] = binning::SETTINGS;

    fn name(&self) -> &str {
        "histogram_accumulator"
    }

    fn draw(&self, draw: &mut Draw) -> (Params, Arguments) {
        let count = batches::draw_count(draw);
        let shapes: Vec<_> = (0..count).map(|_| batches::draw_shape(draw, count)).collect();
        let binning = Binning::draw(draw, shapes[0].iter().product());
        let has_range = !draw.one_in(3);
        let (fixed_width, finite) = (has_range && draw.one_in(4), !has_range && draw.one_in(3));
        let mut arguments =
            if has_range { binning.range(draw, fixed_width) } else { Arguments::new() };
        for (batch, shape) in shapes.iter().enumerate() {
            let x = match batch {
                0 if !has_range => binning.with_extremes(draw, shape, finite),
                _ => binning.with_outliers(draw, shape),
            };
            arguments = batches::add(draw, arguments, &batches::name("x", batch), x);
        }
        let params = Params {
            bins: binning.bins,
            f16_as_f32: binning.f16_as_f32,
            fixed_width,
            finite,
            merge: batches::draw_merge(draw, count),
        };
        (params, arguments)
    }

    fn run(&self, params: &Params, tensors: &Tensors) -> Result<Vec<Tensor>> {
        let (options, count) = (options(params, tensors)?, names(tensors.arguments()).len());
        let (first, second) = batches::split(params.merge, count, tensors.device());
        let mut seen = accumulate(&first, options, tensors)?;
        if let Some(second) = second {
            seen.merge(&accumulate(&second, options, tensors)?)?;
        }
        let (histogram, Outliers { nan, underflow, overflow }) =
            (seen.histogram()?, seen.outliers()?);
        let outliers = Tensor::from_vec(vec![nan, underflow, overflow], &[3])?;
        Ok(vec![histogram.counts, histogram.edges, outliers])
    }

    fn simpler(&self, params: &Params, arguments: &Arguments) -> Vec<(Params, Arguments)> {
        let count = names(arguments).len();
        let without = |batch| (*params, batches::without(arguments, &["x"], count, batch));
        let unmerged = params.merge.map(|_| Params { merge: None, ..*params });
        let fewer_bins = fewer(params.bins).into_iter().map(|bins| Params { bins, ..*params });
        let others =
            unmerged.into_iter().chain(fewer_bins).map(|params| (params, arguments.clone()));
        (0..count).map(without).chain(others).collect()
    }

    fn validate(&self, params: &Params, arguments: &Arguments) -> Result<(), String> {
        let names = names(arguments);
        let inputs: Vec<_> = ["x_0"].into_iter().chain(names.iter().map(String::as_str)).collect();
        binning::validate(arguments, &inputs, params.fixed_width, params.finite)
    }
}

/// Of the batches.
fn names(arguments: &Arguments) -> Vec<String> {
    let names = (0..).map(|batch| batches::name("x", batch));
    names.take_while(|name| arguments.get(name).is_some()).collect()
}

fn options(params: &Params, tensors: &Tensors) -> Result<HistogramOptions> {
    let options = HistogramOptions::new(params.bins).f16_as_f32(params.f16_as_f32);
    match binning::with_range(options, tensors.arguments(), params.fixed_width)? {
        Some(options) => Ok(options),
        None if params.finite => Ok(options.range_of(twinops::min_max_finite(&tensors["x_0"])?)),
        None => Ok(options.range_of(twinops::min_max(&tensors["x_0"])?)),
    }
}

fn accumulate(
    portion: &Portion,
    options: HistogramOptions,
    tensors: &Tensors,
) -> Result<HistogramAccumulator> {
    let mut seen = HistogramAccumulator::new(&portion.device, tensors["x_0"].dtype(), options)?;
    for batch in portion.batches.clone() {
        portion.with_inputs(tensors, &[batches::name("x", batch)], &mut |x| seen.update(x[0]))?;
    }
    Ok(seen)
}
