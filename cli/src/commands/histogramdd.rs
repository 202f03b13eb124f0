//! `twinops histogramdd`, which is also `twinops histogram2d`

use super::counting::{CountOption, check_bins, check_range};
use crate::device::DeviceOption;
use crate::input::{self, Cells};
use crate::output::OutputOption;
use crate::plot::{self, PlotOption, ScaleOption};
use crate::report::Joint;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use twinops::{HistogramOptions, Tensor, histogramdd};

/// Count samples of two or more coordinates, as numpy.histogramdd does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Histogramdd {
    /// Each coordinate's values, such as the columns of a table
    #[arg(required = true, num_args = 2..=8)]
    coordinates: Vec<OsString>,
    /// The number of bins on every coordinate, or a list such as 10,20
    #[arg(
        long,
        value_name = "N",
        default_value = "10",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    bins: Vec<usize>,
    /// Count only the values from LO to HI; give it once for each coordinate
    #[arg(long, value_names = ["LO", "HI"], allow_hyphen_values = true)]
    range: Vec<f64>,
    #[command(flatten)]
    count: CountOption,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Histogramdd {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let options = self.options()?;
        let inputs = self
            .coordinates
            .iter()
            .map(|file| input::open(file, Cells::Numbers))
            .collect::<Result<Vec<_>>>()?;
        let weights = self.count.weights()?;
        let all: Vec<_> = inputs.iter().chain(&weights).collect();
        all.iter().try_for_each(|input| input.only("histogramdd").map(drop))?;
        input::check_shapes(&input::pair(&all)?[0])?;
        let device =
            self.device.open_for(Work::scan(all.iter().map(|input| input.bytes()).sum()))?;
        let names: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
        let whole =
            inputs.iter().map(|input| Ok(input.arrays[0].load()?.view()?.to_device(&device)?));
        let whole = whole.collect::<Result<Vec<Tensor>>>()?;
        let flat =
            whole.iter().map(|x| x.reshape(&[x.len()])).collect::<twinops::Result<Vec<_>>>()?;
        let coordinates: Vec<_> =
            flat.iter().zip(options).map(|(x, bins)| (&**x, bins.into())).collect();
        let counted =
            self.count.with_options(weights.as_ref(), flat[0].shape(), &device, |options| {
                Ok(histogramdd(&coordinates, options)?)
            });
        let counted = counted.with_context(|| names.join(" and "))?;
        let joint = Joint { counts: counted.counts, edges: counted.edges, names };
        self.output.deliver(&joint).and(self.plot.save(|| plot::joint(&joint, self.scale.log)))
    }

    fn options(&self) -> Result<Vec<HistogramOptions>> {
        let count = self.coordinates.len();
        ensure!([1, count].contains(&self.bins.len()), "--bins needs one number, or {count}");
        ensure!(
            [0, 2 * count].contains(&self.range.len()),
            "give --range once for each of the {count} coordinates"
        );
        let bins = || self.bins.iter().copied().cycle().take(count);
        check_bins(bins().fold(1, usize::saturating_mul))?;
        let with_range = |(k, bins)| {
            let range = self.range.get(2 * k..2 * k + 2).map(check_range).transpose()?;
            let options = HistogramOptions::new(bins).f16_as_f32(true);
            Ok(range.map_or(options, |(low, high)| options.range(low, high)))
        };
        bins().enumerate().map(with_range).collect()
    }
}
