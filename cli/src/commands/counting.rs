//! What the histograms' subcommands share.

use crate::device::place;
use crate::input::{self, Cells, Input};
use crate::limits::MAX_BINS;
use anyhow::{Result, ensure};
use std::ffi::OsString;
use twinops::{CountOptions, DType, Device, astype};

#[derive(clap::Args)]
pub struct CountOption {
    /// Sum these weights, of the same shape, instead of counting
    #[arg(long, value_name = "FILE")]
    weights: Option<OsString>,
    /// Divide each bin by its size and by the total
    #[arg(long)]
    pub density: bool,
}

impl CountOption {
    pub fn weights(&self) -> Result<Option<Input>> {
        self.weights.as_ref().map(|file| input::open(file, Cells::Numbers)).transpose()
    }

    /// Lends `count` the options, with the weights whole on `device` and in this `shape`. Sums of floats are `f64`.
    pub fn with_options<T>(
        &self,
        weights: Option<&Input>,
        shape: &[usize],
        device: &Device,
        count: impl FnOnce(CountOptions) -> Result<T>,
    ) -> Result<T> {
        let options = CountOptions::new().density(self.density);
        let Some(weights) = weights else { return count(options) };
        let dtype = if weights.dtype().is_float() { DType::F64 } else { DType::I64 };
        let loaded = weights.only("--weights")?.load()?;
        let weights = astype(place(&*loaded.view()?, device)?, dtype)?;
        count(options.weights(&*weights.reshape(shape)?))
    }
}

pub fn check_bins(bins: usize) -> Result<usize> {
    ensure!(bins > 0, "there must be at least one bin");
    ensure!(bins <= MAX_BINS, "{bins} bins are past the limit of {MAX_BINS}");
    Ok(bins)
}

/// The two values of one `--range`.
pub fn check_range(ends: &[f64]) -> Result<(f64, f64)> {
    let (low, high) = (ends[0], ends[1]);
    ensure!(
        low <= high && low.is_finite() && high.is_finite(),
        "--range must run upward between finite ends, not from {low} to {high}"
    );
    Ok((low, high))
}
