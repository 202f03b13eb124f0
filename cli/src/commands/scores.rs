//! `twinops scores`

use crate::count::scores::Request;
use crate::device::DeviceOption;
use crate::input::{self, Array};
use crate::output::OutputOption;
use crate::plot::{self, PlotOption};
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use twinops::{BinaryOp, DType, Device, ScoreKind, Tensor, astype, broadcast};

/// Judge a classifier by its scores: ROC-AUC, average precision, top-k accuracy and calibration
#[derive(clap::Args)]
#[command(after_help = super::INPUTS)]
pub struct Scores {
    /// A class for each sample, or a 0 or 1 for each score
    labels: OsString,
    /// One for each sample, or a row with one for each class; or a column for each class
    #[arg(required = true)]
    scores: Vec<OsString>,
    /// With one score for each sample, the label that it is for [default: 1]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true, conflicts_with = "names")]
    positive: Option<String>,
    /// The classes' names, one to a line and in the order of the scores; a table's labels may use them
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Give the accuracy of the first K classes
    #[arg(long, value_name = "K", value_delimiter = ',', default_value = "1,5", value_parser = clap::value_parser!(u32).range(1..))]
    top_k: Vec<u32>,
    /// The scores are probabilities: give the calibration error too
    #[arg(long, group = "kind")]
    probabilities: bool,
    /// The scores are logits: give the calibration error of their softmax or sigmoid too
    #[arg(long, group = "kind")]
    logits: bool,
    /// The bins of the calibration error
    #[arg(long, value_name = "N", default_value_t = 15, requires = "kind")]
    bins: usize,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    plot: PlotOption,
    #[command(flatten)]
    device: DeviceOption,
}

impl Scores {
    pub fn run(self) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let arrays =
            self.scores.iter().map(|file| input::array(file)).collect::<Result<Vec<_>>>()?;
        let (loaded, stacked);
        let scores = if let [array] = &arrays[..] {
            loaded = array.load()?;
            loaded.view()?
        } else {
            stacked = side_by_side(&arrays)?;
            stacked.view()
        };
        ensure!(
            matches!(scores.shape().len(), 1 | 2),
            "{} is {}, but must have one or two axes",
            arrays[0].name,
            arrays[0].stored
        );
        let classes = scores.shape().get(1).copied().unwrap_or(1);
        ensure!(
            classes == 1 || self.positive.is_none(),
            "--positive needs one score for each sample, not {classes}"
        );
        let names = self.names.as_deref().map(input::class_names).transpose()?;
        if let Some(names) = &names {
            ensure!(
                names.len() == classes.max(2),
                "--names has {} classes, but the scores have {}",
                names.len(),
                classes.max(2)
            );
        }
        let labels = self.labels(names.as_deref(), scores.shape()[0])?;
        let kind = if self.logits {
            Some(ScoreKind::Logits)
        } else {
            self.probabilities.then_some(ScoreKind::Probabilities)
        };
        let device = self.device.open_for(Work::sort(scores.len()))?;
        let request = Request {
            labels: &labels,
            scores: &scores,
            reliability: kind.map(|kind| (self.bins, kind)),
            has_curves: self.plot.is_wanted(),
        };
        let mut judged = request
            .judge(&device)
            .with_context(|| format!("{} and {}", self.labels.display(), arrays[0].name))?;
        judged.ks = self.top_k.iter().map(|&k| k as usize).collect();
        judged.names = match (names, self.positive) {
            (Some(mut names), _) => names.split_off(names.len() - classes),
            (_, positive) if classes == 1 => vec![positive.unwrap_or_else(|| "1".into())],
            _ => (0..classes).map(|class| class.to_string()).collect(),
        };
        self.output.deliver(&judged).and(self.plot.save(|| Ok(plot::curves(&judged))))
    }

    fn labels(&self, names: Option<&[String]>, samples: usize) -> Result<Tensor> {
        let numbers = input::array(&self.labels)
            .and_then(|array| Ok(array.load()?.view()?.to_contiguous()?));
        let texts = || input::texts(&self.labels, &self.labels, samples);
        match (numbers, &self.positive, names) {
            (Ok(numbers), Some(positive), _) => {
                let number = match positive.parse::<bool>() {
                    Ok(truth) => truth.into(),
                    Err(_) => positive.parse::<f64>().ok().with_context(|| {
                        format!("the labels are numbers, but --positive is {positive:?}")
                    })?,
                };
                Ok(broadcast(BinaryOp::Equal, numbers, number)?)
            }
            (Ok(numbers), ..) => Ok(numbers),
            (Err(error), ..) if !input::is_table(&self.labels) => Err(error),
            (_, Some(positive), _) => {
                let are_positive = Vec::from_iter(texts()?.iter().map(|label| label == positive));
                ensure!(
                    are_positive.contains(&true),
                    "{}: no label is {positive:?}",
                    self.labels.display()
                );
                Ok(Tensor::from_vec(are_positive, &[samples])?)
            }
            (_, _, Some(names)) => {
                let classes: HashMap<_, i64> = names.iter().zip(0..).collect();
                let class = |label| {
                    classes.get(&label).copied().with_context(|| {
                        format!("{}: the label {label:?} is not in --names", self.labels.display())
                    })
                };
                Ok(Tensor::from_vec(
                    texts()?.into_iter().map(class).collect::<Result<_>>()?,
                    &[samples],
                )?)
            }
            (Err(error), ..) => Err(anyhow::anyhow!(
                "{error:#}; if the labels are names, give --positive or --names"
            )),
        }
    }
}

/// Columns of one length, as one table.
fn side_by_side(columns: &[Array]) -> Result<Tensor> {
    input::check_shapes(&Vec::from_iter(columns))?;
    let Array { name, stored, .. } = &columns[0];
    ensure!(
        stored.shape.len() == 1,
        "{name} is {stored}, but each of several scores must be one column"
    );
    let mut table = Tensor::zeros(&Device::cpu(), DType::F64, &[stored.len(), columns.len()])?;
    for (class, column) in columns.iter().enumerate() {
        let values = astype(column.load()?.view()?, DType::F64)?;
        table
            .view_mut()
            .slice(1, class..=class, 1)?
            .copy_from(values.reshape(&[stored.len(), 1])?)?;
    }
    Ok(table)
}
