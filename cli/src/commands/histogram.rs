//! `twinops histogram`

use super::counting::{CountOption, check_bins, check_range};
use crate::count::histogram::Request;
use crate::device::{DeviceOption, place};
use crate::input::{self, Bundle, Cells, Contents, Input};
use crate::limits::MAX_BINS;
use crate::output::OutputOption;
use crate::output::terminal::{complain, note, one_line};
use crate::plot::{self, PlotOption, ScaleOption};
use crate::progress;
use crate::report::{Histograms, Joint};
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use clap::ArgAction;
use std::ffi::{OsStr, OsString};
use std::str::FromStr;
use twinops::unstable::bins_by_rule;
use twinops::{BinRule, Bins, Device, Tensor, histogram_with};

/// Count a tensor's values into bins, as numpy.histogram does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Histogram {
    /// The values; without a NAME, each tensor of a .safetensors or .npz file
    file: OsString,
    /// The number of equal bins, or a rule for it: auto, fd, sturges, sqrt or rice
    #[arg(long, value_name = "N", default_value = "10", allow_negative_numbers = true, value_parser = number_or_rule)]
    bins: HowMany,
    /// The bins' edges: a list such as 0,1,10,inf, or an input
    #[arg(long, conflicts_with_all = ["bins", "range", "finite"], allow_hyphen_values = true)]
    edges: Option<OsString>,
    /// Count over this axis only, with a histogram for each slice; it may be repeated
    #[arg(long, conflicts_with = "finite", allow_negative_numbers = true)]
    axis: Vec<isize>,
    /// Count only the values from LO to HI [default: the minimum and maximum]
    #[arg(long, value_names = ["LO", "HI"], action = ArgAction::Set, allow_hyphen_values = true)]
    range: Vec<f64>,
    /// Take the range from the finite values; -inf is then below it, and inf above
    #[arg(long, conflicts_with = "range")]
    finite: bool,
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

#[derive(Clone, Copy)]
enum HowMany {
    Number(usize),
    Rule(BinRule),
}

fn number_or_rule(text: &str) -> Result<HowMany, &'static str> {
    let either = text.parse().map(HowMany::Number).or_else(|_| text.parse().map(HowMany::Rule));
    either.map_err(|_| "it must be a whole number, or auto, fd, sturges, sqrt or rice")
}

fn edges_in(argument: &OsStr) -> Result<Tensor> {
    fn listed<T: FromStr>(text: &str) -> Option<Vec<T>> {
        text.split(',').map(|edge| edge.trim().parse().ok()).collect()
    }
    let text = argument.to_string_lossy();
    let Some(reals) = listed::<f64>(&text) else {
        let refusal = "--edges is neither a list such as 0,1,10 nor an input that can be read";
        return Ok(input::array(argument).context(refusal)?.load()?.view()?.to_contiguous()?);
    };
    let shape = [reals.len()];
    // From 2^53 on, only an int edge tells an int from its neighbours.
    let is_long =
        |edge: &str| edge.trim().parse::<i128>().is_ok_and(|int| int.unsigned_abs() >= 1 << 53);
    if text.split(',').any(is_long) {
        if let Some(ints) = listed::<i64>(&text) {
            return Ok(Tensor::from_vec(ints, &shape)?);
        } else if let Some(ints) = listed::<u64>(&text) {
            return Ok(Tensor::from_vec(ints, &shape)?);
        }
        note("the edges are not all i64 or all u64, so they and the values are rounded to f64");
    }
    Ok(Tensor::from_vec(reals, &shape)?)
}

impl Histogram {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let edges = self.edges.as_deref().map(edges_in).transpose()?;
        let bins = match (self.bins, &edges) {
            (_, Some(edges)) => edges.len().saturating_sub(1),
            (HowMany::Number(bins), _) => bins,
            (HowMany::Rule(_), _) => 1,
        };
        check_bins(bins)?;
        // Said once, and not for each tensor.
        let range = (!self.range.is_empty()).then(|| check_range(&self.range)).transpose()?;
        let (weights, density) = (self.count.weights()?, self.count.density);
        let request = Request {
            bins,
            range,
            finite: self.finite,
            edges: edges.as_ref(),
            weights: weights.as_ref(),
            density,
        };
        let is_rule = matches!(self.bins, HowMany::Rule(_));
        ensure!(
            !is_rule || (weights.is_none() && self.axis.is_empty()),
            "a rule for --bins takes no --weights and no --axis"
        );
        // Leaving out an empty cell would part the values from their weights.
        let cells = if weights.is_some() { Cells::Numbers } else { Cells::NumbersOrGaps };
        if is_rule || weights.is_some() || !self.axis.is_empty() {
            return self.one(request, &input::open(&self.file, cells)?);
        }
        match input::contents(&self.file, cells)? {
            Contents::One(input) => self.one(request, &input),
            Contents::Many(bundle) => self.many(request, bundle),
        }
    }

    fn one(&self, mut request: Request, input: &Input) -> Result<()> {
        let bytes = request.bytes_to_read(input);
        let device = self.device.open_for(Work::scan(bytes))?;
        if !self.axis.is_empty() {
            let joint =
                self.of_slices(request, input, &device).with_context(|| input.name.clone())?;
            return self
                .output
                .deliver(&joint)
                .and(self.plot.save(|| plot::joint(&joint, self.scale.log)));
        }
        if let HowMany::Rule(rule) = self.bins {
            let x = input.only("a rule for --bins")?.load()?;
            let bins = bins_by_rule(rule, request.options(), &*place(&*x.view()?, &device)?)
                .with_context(|| input.name.clone())?;
            let rule = format!("{rule:?}").to_lowercase();
            request.bins = check_bins(bins).with_context(|| {
                format!("{}: --bins {rule} needs a narrower --range for these values", input.name)
            })?;
        }
        let binned = request.count(input, &device, &progress::bar("counting", bytes))?;
        self.output
            .deliver(&binned)
            .and(self.plot.save(|| plot::histogram(&input.name, &binned, self.scale.log)))
    }

    fn of_slices(&self, request: Request, input: &Input, device: &Device) -> Result<Joint> {
        let array = input.only("--axis")?;
        let (x, shape) = (array.load()?, input.shape());
        let from_start = |&axis: &isize| {
            array
                .stored
                .axis(axis)
                .with_context(|| format!("{} has no axis {axis}", input.summary()))
        };
        let axes = self.axis.iter().map(from_start).collect::<Result<Vec<_>>>()?;
        let kept = (0..shape.len()).filter(|axis| !axes.contains(axis));
        check_bins(
            kept.fold(request.bins, |cells, axis| cells.saturating_mul(shape[axis].max(1))),
        )?;
        let bins = request.edges.map_or_else(|| request.options().into(), Bins::from);
        request.weights.map(|it| input::check_shapes(&[array, &it.arrays[0]])).transpose()?;
        let histogram = self.count.with_options(request.weights, &shape, device, |options| {
            Ok(histogram_with(place(&*x.view()?, device)?, bins, options.over(&axes[..]))?)
        })?;
        Ok(Joint {
            counts: histogram.counts,
            edges: vec![histogram.edges],
            names: vec![input.name.clone()],
        })
    }

    /// A tensor that fails is reported, and fails the command, but only after the others are out.
    fn many(&self, request: Request, Bundle(entries): Bundle) -> Result<()> {
        let (file, bins, len) = (one_line(self.file.display()), request.bins, entries.len());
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
        let saved = (failed < len).then(|| {
            self.output.deliver(&all).and(self.plot.save(|| plot::histograms(&all, self.scale.log)))
        });
        all.failed().for_each(|(_, reason)| complain(format_args!("error: {reason}")));
        saved.transpose()?;
        ensure!(failed == 0, "{file}: no histogram for {failed} of its {len} tensors");
        Ok(())
    }
}
