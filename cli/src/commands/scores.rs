//! `twinops scores`

use crate::count::scores::Request;
use crate::device::DeviceOption;
use crate::input::{self, Array, Cells, class_name};
use crate::output::OutputOption;
use crate::output::terminal::note;
use crate::plot::{self, PlotOption};
use crate::work::Work;
use anyhow::{Context, Result, bail, ensure};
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
    /// Give the accuracy of the first K classes [default: 1,5]
    #[arg(long, value_name = "K", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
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
        let names = self.class_names(classes, &arrays)?;
        let labels = self.labels(names.as_deref().unwrap_or_default(), classes, &arrays)?;
        let kind = if self.logits {
            Some(ScoreKind::Logits)
        } else {
            self.probabilities.then_some(ScoreKind::Probabilities)
        };
        let request = Request {
            labels: &labels,
            scores: &scores,
            reliability: kind.map(|kind| (self.bins, kind)),
            has_curves: self.plot.is_wanted(),
        };
        ensure!(
            self.top_k.is_empty() || request.is_one_of_many(),
            "--top-k needs one class for each sample, and a score for each class"
        );
        if self.logits && request.is_one_of_many() {
            note(
                "the areas rank each column of logits as it is; scikit-learn's and torchmetrics' are of their softmax",
            );
        }
        let device = self.device.open_for(Work::sort(scores.len()))?;
        let mut judged = request
            .judge(&device)
            .with_context(|| format!("{} and {}", self.labels.display(), arrays[0].name))?;
        if let Some(positive) = self.positive.as_ref().filter(|_| judged.areas[0].positives == 0) {
            bail!("{}: no label is {positive:?}", self.labels.display());
        }
        judged.ks = match &self.top_k[..] {
            [] => [1, 5].into_iter().filter(|&k| k < classes).collect(),
            ks => ks.iter().map(|&k| k as usize).collect(),
        };
        judged.names = match (names, self.positive) {
            (Some(mut names), _) => names.split_off(names.len() - classes),
            (_, positive) if classes == 1 => vec![positive.unwrap_or_else(|| "1".into())],
            _ => (0..classes).map(|class| class.to_string()).collect(),
        };
        self.output.deliver(&judged).and(self.plot.save(|| Ok(plot::curves(&judged))))
    }

    /// Those of `--names`, or else the headers of several columns.
    fn class_names(&self, classes: usize, columns: &[Array]) -> Result<Option<Vec<String>>> {
        let header = |(argument, column): (&OsString, &Array)| {
            let named = input::part_named(argument).filter(|name| name.parse::<usize>().is_err());
            named.or(column.header().map(String::from))
        };
        let headers = self.scores.iter().zip(columns).map(header).collect::<Option<Vec<_>>>();
        let headers = headers.filter(|headers| headers.len() == classes);
        let Some(file) = &self.names else { return Ok(headers.filter(|_| classes > 1)) };
        let (names, wanted) = (input::class_names(file)?, classes.max(2));
        let count = names.len();
        ensure!(count == wanted, "--names has {count} classes, but the scores have {wanted}");
        let (headers, numbers) =
            (headers.unwrap_or_default(), (0..classes).map(|it| it.to_string()));
        // pandas heads columns that have no names by their classes' numbers.
        if headers.iter().cloned().eq(numbers.clone())
            && headers.iter().any(|it| !names.contains(it))
        {
            return Ok(Some(names));
        }
        let are_numbered = numbers.clone().all(|number| headers.contains(&number));
        // A single score is for the last class.
        for ((header, name), number) in headers.iter().zip(&names[wanted - classes..]).zip(numbers)
        {
            let is = |name: &String| name.eq_ignore_ascii_case(header);
            ensure!(
                is(name) || !(names.iter().any(is) || (are_numbered && *header != number)),
                "the column {header:?} stands where --names has {name:?}; give both in one order"
            );
        }
        Ok(Some(names))
    }

    fn labels(&self, names: &[String], classes: usize, scores: &[Array]) -> Result<Tensor> {
        let shares_table = input::are_parts_of_one_file(&self.labels, &self.scores[0]);
        let mut array = input::array_of(&self.labels, Cells::Classes { shares_table })?;
        // Comparing ids reads both files, which need not be done again for the next column of one.
        let opens_a_file = |&nth: &usize| {
            nth == 0 || !input::are_parts_of_one_file(&self.scores[nth - 1], &self.scores[nth])
        };
        let mut firsts = (0..scores.len()).filter(opens_a_file);
        firsts.find_map(|nth| input::note_unlike_ids([&array, &scores[nth]]));
        let positive = self.positive.as_deref().map(|label| class_name(label.trim()));
        let names: Vec<_> = names.iter().map(|name| class_name(name).into_owned()).collect();
        let named =
            |label: &str| anyhow::Ok(input::class_named(&names, label)?.map(|it| it as i64));
        let (last, hint) = match classes {
            _ if self.names.is_some() => (names.len() as i64 - 1, "nor is it in --names"),
            1 => (1, "say with --positive which label the score is for"),
            _ => (classes as i64 - 1, "list the names of the scores' classes with --names"),
        };
        let has_names =
            input::number_classes(&mut array, |label, has_names| match (&positive, has_names) {
                (Some(positive), true) => Ok((label == positive).into()),
                (Some(_), false) => Ok(label.parse()?),
                (None, true) if self.names.is_some() => {
                    named(label)?.with_context(|| format!("{label:?} is not in --names"))
                }
                (None, _) => match (named(label)?, label.parse().ok()) {
                    (Some(class), _) if has_names => Ok(class),
                    (class, Some(number)) if class.is_some() || (0..=last).contains(&number) => {
                        Ok(number)
                    }
                    _ => bail!("{label:?} is no class from 0 to {last}; {hint}"),
                },
            })?;
        let labels = array.load()?.view()?.to_contiguous()?;
        if has_names {
            return Ok(labels);
        }
        let Some(positive) = positive else {
            let is_one_each = labels.len() == scores[0].stored.shape[0];
            return if is_one_each { by_numeric_names(labels, &names) } else { Ok(labels) };
        };
        let number = positive.parse::<f64>().ok();
        let refusal = || format!("the labels are numbers, but --positive is {positive:?}");
        Ok(broadcast(BinaryOp::Equal, labels, number.with_context(refusal)?)?)
    }
}

/// Names may be numbers, such as 1, 2 and 3. If every label is one of those, gives the labels' classes.
fn by_numeric_names(labels: Tensor, names: &[String]) -> Result<Tensor> {
    let numbered =
        names.iter().zip(0i64..).filter_map(|(name, class)| Some((name.parse().ok()?, class)));
    let classes: HashMap<i64, _> = numbered.collect();
    if classes.is_empty() {
        return Ok(labels);
    }
    let class = |label: f64| classes.get(&(label as i64)).copied().filter(|_| label.fract() == 0.0);
    match astype(&labels, DType::F64)?
        .to_vec::<f64>()?
        .into_iter()
        .map(class)
        .collect::<Option<Vec<_>>>()
    {
        Some(found) => Ok(Tensor::from_vec(found, labels.shape())?),
        None => Ok(labels),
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
    for (nth, column) in columns.iter().enumerate() {
        if let Some(twin) = columns[..nth].iter().find(|earlier| earlier.is_same_as(column)) {
            let header = column.header().map(|it| format!(", headed {it:?}")).unwrap_or_default();
            bail!("{} and {} are the same column{header}", twin.name, column.name);
        }
    }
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
