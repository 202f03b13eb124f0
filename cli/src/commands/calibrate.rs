//! `twinops calibrate`

use crate::device::DeviceOption;
use crate::input::{self, Bundle, Cells, Contents, Input};
use crate::output::OutputOption;
use crate::output::terminal::{note, one_line};
use crate::progress;
use crate::report::{METHODS, Thresholds};
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use std::ffi::OsString;
use twinops::{Clipping, Device, QuantileAccumulator, Tensor};

/// Counted at a time, as each has a table of 512 KB.
const CHANNELS: usize = 256;
const MOST_ENTROPY_BITS: u32 = 11;

/// Find where to clip activations or weights before quantizing them
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Calibrate {
    /// The values, or a folder of their batches; without a NAME, each float tensor of a model
    file: OsString,
    /// Of the symmetric quantizer; for an unsigned one, give one more
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(2..=16))]
    bits: u32,
    /// Of the magnitudes
    #[arg(long, value_name = "P", default_value_t = 99.99)]
    percentile: f64,
    /// Give each index on this axis its own thresholds; a model's tensors of one axis stay whole
    #[arg(long, value_name = "AXIS", allow_negative_numbers = true)]
    channel_axis: Option<isize>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Calibrate {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        ensure!(
            (0.0..=100.0).contains(&self.percentile),
            "--percentile must be from 0 to 100, not {}",
            self.percentile
        );
        let (inputs, is_model) = match input::contents(&self.file, Cells::NumbersOrGaps)? {
            Contents::One(input) => (vec![(input.name.clone(), input)], false),
            Contents::Many(Bundle(entries)) => {
                let inputs =
                    entries.into_iter().map(|entry| Ok((entry.name, Input::from(entry.array?))));
                let mut inputs = inputs
                    .collect::<Result<Vec<_>>>()
                    .with_context(|| one_line(self.file.display()))?;
                inputs.retain(|(_, input)| input.dtype().is_float());
                (inputs, true)
            }
        };
        ensure!(
            !inputs.is_empty(),
            "{}: it has no float tensors; choose one with FILE:NAME",
            one_line(self.file.display())
        );
        let bytes = inputs.iter().map(|(_, input)| input.bytes()).sum();
        let (device, progress) =
            (self.device.open_for(Work::scan(bytes))?, progress::bar("counting", bytes));
        let mut tensors = Vec::new();
        for (name, input) in inputs {
            let rows = match self.channel_axis.filter(|_| !is_model || input.shape().len() > 1) {
                Some(axis) => self.of_channels(&input, axis, &device, &progress),
                None => self.of_whole(&input, &device, &progress),
            };
            let rows = rows.with_context(|| input.name.clone())?;
            let shape = [rows.len(), METHODS.len()];
            tensors.push((name, Tensor::from_vec(rows.into_flattened(), &shape)?));
        }
        drop(progress);
        self.output.deliver(&Thresholds {
            device,
            bits: self.bits,
            percentile: self.percentile,
            tensors,
        })
    }

    fn of_whole(
        &self,
        input: &Input,
        device: &Device,
        progress: &ProgressBar,
    ) -> Result<Vec<[f64; 4]>> {
        let mut seen = QuantileAccumulator::new(device);
        input::stream(&input::pair(&[input])?, None, progress, |block| {
            Ok(seen.update(&block.views[0])?)
        })?;
        self.read(&seen, input)
    }

    fn of_channels(
        &self,
        input: &Input,
        axis: isize,
        device: &Device,
        progress: &ProgressBar,
    ) -> Result<Vec<[f64; 4]>> {
        let first = &input.arrays[0].stored;
        let channels =
            first.shape[first.axis(axis).with_context(|| format!("{first} has no axis {axis}"))?];
        let mut rows = Vec::new();
        for start in (0..channels).step_by(CHANNELS) {
            let mut seen = QuantileAccumulator::per_channel(device, axis);
            for array in &input.arrays {
                let own =
                    array.stored.axis(axis).filter(|&own| array.stored.shape[own] == channels);
                let own = own.with_context(|| {
                    format!(
                        "{} is {}, which does not have {channels} channels",
                        array.name, array.stored
                    )
                })?;
                let loaded = array.load()?;
                let part = loaded.view()?.slice(own, start..channels.min(start + CHANNELS), 1)?;
                seen.update(&part)?;
                progress.inc((part.len() * part.dtype().size()) as u64);
            }
            rows.extend(self.read(&seen, input)?);
        }
        Ok(rows)
    }

    /// For each channel, in the order of [`METHODS`].
    fn read(&self, seen: &QuantileAccumulator, input: &Input) -> Result<Vec<[f64; 4]>> {
        let (bits, non_finite) = (self.bits, seen.non_finite()?);
        if let count @ 1.. = non_finite.iter().sum::<u64>() {
            note(format_args!(
                "{}: values that are NaN, infinite or past the range of f32 are left out: {count}",
                input.name
            ));
        }
        let methods = [
            Clipping::Percentile(100.0),
            Clipping::Percentile(self.percentile),
            Clipping::Mse { bits },
            Clipping::Entropy { bits },
        ];
        let mut rows = vec![[f64::NAN; 4]; non_finite.len()];
        for (column, &method) in
            methods[..if bits > MOST_ENTROPY_BITS { 3 } else { 4 }].iter().enumerate()
        {
            rows.iter_mut()
                .zip(seen.thresholds(method)?)
                .for_each(|(row, threshold)| row[column] = threshold);
        }
        Ok(rows)
    }
}
