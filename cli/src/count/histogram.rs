//! A histogram in one pass, or in two if its range is the data's.

use crate::device::place;
use crate::input::{Array, Block, Input, pair, stream};
use crate::report::Binned;
use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use twinops::{
    Device, Error, HistogramAccumulator, HistogramOptions, MinMax, histogram, min_max,
    min_max_finite,
};

#[derive(Clone, Copy)]
pub struct Request {
    pub bins: usize,
    pub range: Option<(f64, f64)>,
    /// Whether the data's range leaves out NaN and infinities.
    pub finite: bool,
}

impl Request {
    /// How many bytes counting `input` reads.
    pub fn bytes_to_read(self, input: &Input) -> u64 {
        input.bytes() * if self.range.is_some() { 1 } else { 2 }
    }

    pub fn count(self, input: &Input, device: &Device, progress: &ProgressBar) -> Result<Binned> {
        let groups = pair(&[input])?;
        let options = HistogramOptions::new(self.bins).f16_as_f32(true);
        let options = match self.range {
            Some((low, high)) => options.range(low, high),
            None => options.range_of(extremes(&groups, self.finite, device, progress)?),
        };
        let mut totals = HistogramAccumulator::new(device, input.dtype(), options)
            .with_context(|| input.name.clone())?;
        stream(&groups, None, progress, |block| Ok(totals.update(&block.views[0])?))?;
        let (histogram, outliers) = (totals.histogram()?, totals.outliers()?);
        let (summary, dtype, shape) = (input.summary(), input.type_name(), input.shape());
        Ok(Binned { summary, dtype, shape, histogram, outliers })
    }
}

fn extremes(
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
