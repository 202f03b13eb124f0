//! `twinops confusion`

use super::classes::{ClassOptions, Classes};
use crate::count::confusion::{EachGroup, Request};
use crate::device::DeviceOption;
use crate::input::{self, Array, Cells, Input, Unpaired};
use crate::output::terminal::note;
use crate::output::{OutputOption, by_ending, csv, file, reserved};
use crate::plot::{self, PlotOption};
use crate::report::{self, PerFile};
use crate::work::Work;
use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::TypedValueParser;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use twinops::Tensor;

/// Count true labels (rows) against predictions (columns), and give the metrics
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Confusion {
    /// The true classes: whole numbers, bools or, in a table, names
    labels: OsString,
    /// The predicted classes, of the same shape; or scores, with --class-axis
    predictions: OsString,
    #[command(flatten)]
    classes: ClassOptions,
    /// The predictions are scores, and the largest along this axis wins; -1 is the last
    #[arg(long, value_name = "AXIS", allow_negative_numbers = true, conflicts_with = "weights")]
    class_axis: Option<isize>,
    /// Sum these weights, of the same shape, instead of counting
    #[arg(long, value_name = "FILE")]
    weights: Option<OsString>,
    /// Leave out the files of a folder or a pattern that have no partner
    #[arg(long)]
    subset: bool,
    /// Save the scores of each pair of files as CSV, and name the worst
    #[arg(long, value_name = "OUT.csv", conflicts_with = "weights")]
    #[arg(value_parser = by_ending(&[("csv", ())], "the name must end in .csv").map(|(path, ())| path))]
    per_file: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Confusion {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.per_file {
            file::check(path)?;
            reserved::reserve(path, "--per-file");
        }
        self.output.check()?;
        self.plot.check()?;
        let (mut labels, mut predictions) =
            (self.open_classes(&self.labels)?, self.open_classes(&self.predictions)?);
        let mut weights =
            self.weights.as_ref().map(|file| input::open(file, Cells::Numbers)).transpose()?;
        if self.subset {
            let inputs = [&mut labels, &mut predictions].into_iter().chain(&mut weights);
            input::keep_paired(&mut Vec::from_iter(inputs))?;
        }
        let class_axis = self.class_axis_of(&labels.arrays[0], &predictions.arrays)?;
        let scored = class_axis.map(|axis| predictions.arrays[0].stored.shape[axis]);
        let Classes { names, count, least, rules, unscored } =
            self.classes.apply([&mut labels, &mut predictions], scored)?;
        let request = Request { classes: count, least_classes: least, rules: &rules, class_axis };

        let inputs: Vec<_> = [&labels, &predictions].into_iter().chain(&weights).collect();
        let groups = input::pair(&inputs).map_err(|error| match error.is::<Unpaired>() {
            true => anyhow!("{error}\nto count only the files that have a partner, add --subset"),
            false => error,
        })?;
        groups.iter().try_for_each(|group| input::check_samples(group, class_axis))?;
        let device =
            self.device.open_for(Work::scan(inputs.iter().map(|input| input.bytes()).sum()))?;
        let mut per_file = PerFile::default();
        let each_group: EachGroup = &mut |arrays: &[&Array], matrix: &Tensor| {
            report::Confusion::metrics_of(matrix, &unscored).map(|it| per_file.add(arrays, &it))
        };
        let matrix =
            request.count(&groups, &device, self.per_file.as_ref().and(Some(each_group)))?;

        let outside = count.filter(|_| rules.outside_as_miss);
        let mut confusion = report::Confusion::new(matrix, names, &unscored, outside, device)?;
        confusion.per_file = self.per_file.as_ref().and(Some(per_file));
        confusion.doubt(rules.ignores_any()).into_iter().for_each(note);
        let saved = self.per_file.iter().try_for_each(|path| {
            file::replace(path, |file| csv::write(file, |sheet| confusion.per_file_rows(sheet)))
        });
        self.output
            .deliver(&confusion)
            .and(saved)
            .and(self.plot.save(|| plot::confusion(&confusion)))
    }

    fn open_classes(&self, argument: &OsStr) -> Result<Input> {
        let mut all = [&self.labels, &self.predictions].into_iter().chain(&self.weights);
        let shares_table = all.any(|other| input::are_parts_of_one_file(argument, other));
        input::open(argument, Cells::Classes { shares_table })
    }

    fn class_axis_of(&self, labels: &Array, predictions: &[Array]) -> Result<Option<usize>> {
        let Array { name, stored, .. } = &predictions[0];
        let Some(axis) = self.class_axis else {
            let long_axes = |shape: &[usize]| shape.iter().filter(|&&len| len != 1).count();
            let has_more = long_axes(&stored.shape) == long_axes(&labels.stored.shape) + 1
                && stored.len() != labels.stored.len();
            ensure!(
                !has_more || !stored.dtype.is_float(),
                "{name} is {stored}, with one axis more than the labels; for scores, give --class-axis"
            );
            return Ok(None);
        };
        let rank = stored.shape.len();
        let from_start = stored
            .axis(axis)
            .with_context(|| format!("{name} is {stored}, and has no axis {axis}"))?;
        for other in predictions {
            let (shape, name) = (&other.stored.shape, &other.name);
            ensure!(!other.is_mask(), "{name} is an image, but scores must be an array");
            ensure!(
                shape.len() == rank && shape[from_start] == stored.shape[from_start],
                "the scores differ in their classes: {} is {stored}, but {name} is {}",
                predictions[0].name,
                other.stored
            );
        }
        Ok(Some(from_start))
    }
}
