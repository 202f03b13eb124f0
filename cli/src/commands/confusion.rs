//! `twinops confusion`

use crate::count::confusion::Request;
use crate::device::DeviceOption;
use crate::input::{self, Cells, Input};
use crate::limits::MAX_CLASSES;
use crate::output::OutputOption;
use crate::output::terminal::note;
use crate::plot::{self, PlotOption};
use crate::report;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};

/// Count true labels (rows) against predictions (columns), and give the metrics
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Confusion {
    /// The true classes: whole numbers, bools or, in a table, names
    labels: OsString,
    /// The predicted classes, of the same shape; or scores, with --class-axis
    predictions: OsString,
    /// The number of classes [default: the largest label or prediction, plus one]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    classes: Option<usize>,
    /// The predictions are scores, and the largest along this axis wins; -1 is the last
    #[arg(long, value_name = "AXIS", allow_negative_numbers = true, conflicts_with = "weights")]
    class_axis: Option<isize>,
    /// Sum these weights, of the same shape, instead of counting
    #[arg(long, value_name = "FILE")]
    weights: Option<OsString>,
    /// Drop the samples that have this true label, such as 255, -100 or a name
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    ignore: Option<String>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Confusion {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let (mut labels, mut predictions) =
            (self.open_classes(&self.labels)?, self.open_classes(&self.predictions)?);
        let weights =
            self.weights.as_ref().map(|file| input::open(file, Cells::Numbers)).transpose()?;
        let (ignored, is_inferred) = (self.ignore.as_deref(), self.classes.is_none());
        let names = input::share_class_names(&mut labels, &mut predictions, ignored, is_inferred)?;
        let (names, ignored, unscored) = match names {
            Some(shared) => (Some(shared.names), shared.ignored, shared.unscored),
            None => self.ignored_number().map(|label| (None, label, label))?,
        };
        let class_axis = self.class_axis_of(&labels, &predictions)?;
        let found =
            names.as_ref().map(Vec::len).or(class_axis.map(|axis| predictions.shape()[axis]));
        let request = Request { classes: self.classes_given(found)?, ignored, class_axis };

        let inputs: Vec<_> = [&labels, &predictions].into_iter().chain(&weights).collect();
        let groups = input::pair(&inputs)?;
        groups.iter().try_for_each(|group| input::check_samples(group, class_axis))?;
        let device =
            self.device.open_for(Work::scan(inputs.iter().map(|input| input.bytes()).sum()))?;
        let matrix = request.count(&groups, &device)?;
        let confusion = report::Confusion::new(matrix, names, unscored, device)?;
        confusion.doubt(ignored.is_some()).into_iter().for_each(note);
        self.output.deliver(&confusion).and(self.plot.save(|| plot::confusion(&confusion)))
    }

    fn open_classes(&self, argument: &OsStr) -> Result<Input> {
        let mut all = [&self.labels, &self.predictions].into_iter().chain(&self.weights);
        let shares_table = all.any(|other| input::are_parts_of_one_file(argument, other));
        input::open(argument, Cells::Classes { shares_table })
    }

    fn ignored_number(&self) -> Result<Option<i128>> {
        let parse = |label: &String| {
            // As floats are labels, 255.0 is 255.
            let whole =
                label.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
            (whole.map_or(&label[..], |(whole, _)| whole).parse().ok())
                .with_context(|| format!("the classes are numbers, but --ignore is {label:?}"))
        };
        self.ignore.as_ref().map(parse).transpose()
    }

    fn class_axis_of(&self, labels: &Input, predictions: &Input) -> Result<Option<usize>> {
        let (name, summary, rank) =
            (&predictions.name, predictions.summary(), predictions.shape().len());
        let Some(axis) = self.class_axis else {
            let long_axes = |input: &Input| input.shape().iter().filter(|&&len| len != 1).count();
            let has_more = long_axes(predictions) == long_axes(labels) + 1
                && predictions.len() != labels.len();
            ensure!(
                !has_more || !predictions.dtype().is_float(),
                "{name} is {summary}, with one axis more than the labels; for scores, give --class-axis"
            );
            return Ok(None);
        };
        ensure!(!predictions.is_folder, "{name} is {summary}, but scores must be an array");
        let from_start = if axis < 0 { rank as isize + axis } else { axis };
        ensure!(
            (0..rank as isize).contains(&from_start),
            "{name} is {summary}, and has no axis {axis}"
        );
        Ok(Some(from_start as usize))
    }

    /// The number of classes, if it is given or was `found` from names or scores.
    fn classes_given(&self, found: Option<usize>) -> Result<Option<usize>> {
        if let Some((given, found)) = self.classes.zip(found) {
            ensure!(given == found, "--classes is {given}, but the input has {found} classes");
        }
        let classes = self.classes.or(found);
        if let Some(classes) = classes {
            ensure!(
                classes <= MAX_CLASSES,
                "{classes} classes are past the limit of {MAX_CLASSES}"
            );
        }
        Ok(classes)
    }
}
