//! `twinops bincount`

use super::counting::check_bins;
use crate::count::histogram::{Request, extremes};
use crate::device::DeviceOption;
use crate::input::{self, Cells};
use crate::output::OutputOption;
use crate::plot::{self, PlotOption, ScaleOption};
use crate::progress;
use crate::report;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;

/// Count how often each int from 0 up occurs, as numpy.bincount does
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Bincount {
    /// Ints that are not negative, such as labels or masks
    file: OsString,
    /// The least number of bins. An empty input has one too
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    minlength: usize,
    /// Sum these weights, of the same shape, instead of counting
    #[arg(long, value_name = "FILE")]
    weights: Option<OsString>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Bincount {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let input = input::open(&self.file, Cells::Numbers)?;
        let weights =
            self.weights.as_ref().map(|file| input::open(file, Cells::Numbers)).transpose()?;
        ensure!(
            !input.dtype().is_float(),
            "{} is {}, but must hold ints",
            input.name,
            input.summary()
        );
        let bytes = 2 * input.bytes() + weights.as_ref().map_or(0, input::Input::bytes);
        let (device, progress) =
            (self.device.open_for(Work::scan(bytes))?, progress::bar("counting", bytes));
        let (least, greatest) = extremes(&input::pair(&[&input])?, false, &device, &progress)?
            .range()
            .unwrap_or_default();
        ensure!(least >= 0.0, "{}: the value {least} is negative", input.name);
        let bins = check_bins((greatest as usize).saturating_add(1).max(self.minlength))
            .with_context(|| input.name.clone())?;
        let range = Some((0.0, bins as f64));
        let request = Request {
            bins,
            range,
            finite: false,
            edges: None,
            weights: weights.as_ref(),
            density: false,
        };
        let counts = report::Bincount(request.count(&input, &device, &progress)?);
        drop(progress);
        self.output
            .deliver(&counts)
            .and(self.plot.save(|| plot::histogram(&input.name, &counts.0, self.scale.log)))
    }
}
