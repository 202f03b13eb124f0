//! A histogram in one pass, or in two if its range is the data's.

use crate::device::place;
use crate::input::{Array, Block, Input, check_shapes, pair, stream};
use crate::report::Binned;
use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use twinops::{
    DType, Device, Error, HistogramAccumulator, HistogramOptions, MinMax, Tensor, astype,
    histogram, min_max, min_max_finite,
};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub bins: usize,
    pub range: Option<(f64, f64)>,
    /// Whether the data's range leaves out NaN and infinities.
    pub finite: bool,
    /// In place of all those.
    pub edges: Option<&'a Tensor>,
    pub weights: Option<&'a Input>,
    pub density: bool,
}

impl Request<'_> {
    /// How many bytes counting `input` reads.
    pub fn bytes_to_read(self, input: &Input) -> u64 {
        let passes = if self.range.is_some() || self.edges.is_some() { 1 } else { 2 };
        input.bytes() * passes + self.weights.map_or(0, Input::bytes)
    }

    /// Without the range of the data.
    pub fn options(self) -> HistogramOptions {
        let options = HistogramOptions::new(self.bins).f16_as_f32(true);
        let options = if self.finite { options.finite() } else { options };
        self.range.map_or(options, |(low, high)| options.range(low, high))
    }

    pub fn count(self, input: &Input, device: &Device, progress: &ProgressBar) -> Result<Binned> {
        let groups = pair(&[input].into_iter().chain(self.weights).collect::<Vec<_>>())?;
        groups.iter().try_for_each(|group| check_shapes(group))?;
        let totals = match (self.edges, self.range) {
            (Some(edges), _) => HistogramAccumulator::with_edges(device, input.dtype(), edges),
            (_, Some(_)) => HistogramAccumulator::new(device, input.dtype(), self.options()),
            _ => {
                let found = extremes(&pair(&[input])?, self.finite, device, progress)?;
                HistogramAccumulator::new(device, input.dtype(), self.options().range_of(found))
            }
        };
        let mut totals = totals.with_context(|| input.name.clone())?;
        stream(&groups, None, progress, |block| {
            Ok(match &block.views[..] {
                [x, weights] if weights.dtype().is_float() => {
                    totals.update_weighted(x, astype(weights, DType::F64)?)
                }
                [x, weights] => totals.update_weighted(x, weights),
                views => totals.update(&views[0]),
            }?)
        })?;
        let (mut histogram, outliers) = (totals.histogram()?, totals.outliers()?);
        if self.density {
            histogram.counts = histogram.density()?;
        }
        let (summary, dtype, shape) = (input.summary(), input.type_name(), input.shape());
        Ok(Binned { summary, dtype, shape, histogram, outliers })
    }
}

pub fn extremes(
    groups: &[Vec<&Array>],
    finite: bool,
    device: &Device,
    progress: &ProgressBar,
) -> Result<MinMax> {
    let mut so_far: Option<MinMax> = None;
    stream(groups, None, progress, |block| {
        let x = place(&block.views[0], device)?;
        let found = if finite { min_max_finite(&x) } else { min_max(&x) }?;
        if found.range().is_some_and(|(low, high)| !low.is_finite() || !high.is_finite()) {
            // The one-call form finds the first such element.
            histogram(&x, 1).map_err(|error| locate(error, block))?;
        }
        so_far = Some(so_far.map_or(Ok(found), |so_far| so_far.merge(found))?);
        Ok(())
    })?;
    Ok(so_far.expect("every input has a block"))
}

fn locate(error: Error, block: &Block) -> anyhow::Error {
    let Error::NonFiniteRange { position: Some(position), value, .. } = &error else {
        return error.into();
    };
    let (name, place) = (&block.arrays[0].name, block.place(0, position));
    anyhow!(
        "{name}: the data has {value} at {place}, so it has no finite range; give --range or --finite"
    )
}
