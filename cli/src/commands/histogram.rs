//! `twinops histogram`

use crate::count::histogram::Request;
use crate::device::DeviceOption;
use crate::input::{self, Bundle, Cells, Contents, Input};
use crate::limits::MAX_BINS;
use crate::output::OutputOption;
use crate::output::terminal::{complain, one_line};
use crate::plot::{self, PlotOption};
use crate::progress;
use crate::report::Histograms;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use clap::ArgAction;
use std::ffi::OsString;

/// Count a tensor's values into equal bins, as numpy.histogram does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Histogram {
    /// The values; without a NAME, each tensor of a .safetensors or .npz file
    file: OsString,
    /// The number of bins
    #[arg(long, value_name = "N", default_value_t = 10, allow_negative_numbers = true)]
    bins: usize,
    /// Count only the values from LO to HI [default: the minimum and maximum]
    #[arg(long, value_names = ["LO", "HI"], action = ArgAction::Set, allow_hyphen_values = true)]
    range: Vec<f64>,
    /// Take the range from the finite values; -inf is then below it, and inf above
    #[arg(long, conflicts_with = "range")]
    finite: bool,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Histogram {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let bins = self.bins;
        ensure!(bins > 0, "there must be at least one bin");
        ensure!(bins <= MAX_BINS, "{bins} bins are past the limit of {MAX_BINS}");
        let range = if let [low, high] = self.range[..] { Some((low, high)) } else { None };
        if let Some((low, high)) = range {
            // Said once, and not for each tensor.
            ensure!(
                low <= high && low.is_finite() && high.is_finite(),
                "--range must run upward between finite ends, not from {low} to {high}"
            );
        }
        let request = Request { bins, range, finite: self.finite };
        match input::contents(&self.file, Cells::NumbersOrGaps)? {
            Contents::One(input) => self.one(request, &input),
            Contents::Many(bundle) => self.many(request, bundle),
        }
    }

    fn one(&self, request: Request, input: &Input) -> Result<()> {
        let bytes = request.bytes_to_read(input);
        let device = self.device.open_for(Work::scan(bytes))?;
        let binned = request.count(input, &device, &progress::bar("counting", bytes))?;
        self.output.deliver(&binned).and(self.plot.save(|| plot::histogram(&input.name, &binned)))
    }

    /// A tensor that fails is reported, and fails the command, but only after the others are out.
    fn many(&self, request: Request, Bundle(entries): Bundle) -> Result<()> {
        let (file, bins, len) = (one_line(self.file.display()), self.bins, entries.len());
        ensure!(len > 0, "{file}: the file has no tensors");
        ensure!(
            bins.saturating_mul(len) <= MAX_BINS,
            "{file}: {len} tensors of {bins} bins are past the limit of {MAX_BINS} bins in all"
        );
        self.plot.check_sheet(len)?;
        let inputs: Vec<_> = (entries.into_iter())
            .map(|entry| (entry.name, entry.array.map(Input::from).with_context(|| file.clone())))
            .collect();
        let readable = inputs.iter().filter_map(|(_, input)| input.as_ref().ok());
        let bytes = readable.map(|input| request.bytes_to_read(input)).sum();
        let device = self.device.open_for(Work::scan(bytes))?;

        let progress = progress::bar("counting", bytes);
        let count = |(name, input): (String, Result<Input>)| {
            let binned = input.and_then(|input| request.count(&input, &device, &progress));
            (name, binned.map_err(|error| format!("{error:#}")))
        };
        let tensors = inputs.into_iter().map(count).collect();
        drop(progress);

        let all = Histograms { device, bins, tensors };
        let failed = all.failed().count();
        let saved = (failed < len)
            .then(|| self.output.deliver(&all).and(self.plot.save(|| plot::histograms(&all))));
        all.failed().for_each(|(_, reason)| complain(format_args!("error: {reason}")));
        saved.transpose()?;
        ensure!(failed == 0, "{file}: no histogram for {failed} of its {len} tensors");
        Ok(())
    }
}
