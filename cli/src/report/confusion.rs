//! A confusion matrix and its metrics.

use super::matrix_text;
use super::per_file::{File, PerFile};
use crate::output::Report;
use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::terminal::one_line;
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::BTreeMap;
use std::iter::once;
use twinops::{Average, Device, Metrics, MetricsOptions, Score, Tensor, View};

pub const SCORES: [(Score, &str); 5] = [
    (Score::Precision, "precision"),
    (Score::Recall, "recall"),
    (Score::F1, "f1"),
    (Score::IoU, "iou"),
    (Score::Dice, "dice"),
];
pub const AVERAGES: [(Average, &str); 3] =
    [(Average::Macro, "macro"), (Average::Micro, "micro"), (Average::Weighted, "weighted")];
/// The label that segmentation data sets give to pixels that are not to be scored.
const VOID: usize = 255;
/// For a mask of black and white, against one of 0 and 1.
pub const FOREGROUND_ADVICE: &str = "if it is the foreground, save it as 1 in both inputs";
const OUTSIDE: &str = "outside";
/// With more classes than this, those that never occur are not shown.
const ALWAYS_SHOWN: usize = 16;

pub struct Confusion {
    /// On the CPU.
    pub matrix: Tensor,
    pub metrics: Metrics,
    /// Where it was counted.
    pub device: Device,
    names: Option<Vec<String>>,
    /// The ignored classes that are predicted. Their scores cannot say so.
    predicted_voids: Vec<usize>,
    /// The column for predictions that are no class.
    outside: Option<usize>,
    pub per_file: Option<PerFile>,
}

#[derive(Serialize)]
struct Json<'a> {
    device: String,
    classes: serde_json::Value,
    matrix: Nested<'a>,
    accuracy: f64,
    kappa: f64,
    matthews: f64,
    support: Vec<f64>,
    #[serde(flatten)]
    per_class: BTreeMap<&'a str, Vec<f64>>,
    #[serde(flatten)]
    means: BTreeMap<&'a str, BTreeMap<&'a str, f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outside: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worst: Option<Vec<&'a File>>,
}

impl Confusion {
    /// The `unscored` labels have no scores, if they are classes. The last class is the column for
    /// misses if it is `outside`.
    pub fn new(
        matrix: Tensor,
        mut names: Option<Vec<String>>,
        unscored: &[i128],
        outside: Option<usize>,
        device: Device,
    ) -> Result<Self> {
        let metrics = Self::metrics_of(&matrix, unscored)?;
        let mut predicted_voids = Vec::new();
        for class in (0..matrix.shape()[0]).filter(|&class| unscored.contains(&(class as i128))) {
            let column = cells(&matrix.slice(1, class..=class, 1)?.to_contiguous()?)?;
            predicted_voids.extend(column.iter().any(|&cell| cell != 0.0).then_some(class));
        }
        names.iter_mut().for_each(|names| names.extend(outside.map(|_| OUTSIDE.into())));
        Ok(Self { matrix, metrics, device, names, predicted_voids, outside, per_file: None })
    }

    pub fn metrics_of(matrix: &Tensor, unscored: &[i128]) -> Result<Metrics> {
        let options = MetricsOptions::new().ignore_labels(unscored.iter().copied());
        Ok(Metrics::with_options(matrix, options)?)
    }

    /// Each pair of files' scores, with a column for each class that is shown.
    pub fn per_file_rows(&self, sheet: &mut Sheet) -> Result<()> {
        let classes = self.shown().into_iter().filter(|&class| Some(class) != self.outside);
        let classes = Vec::from_iter(classes.map(|class| (class, self.name(class))));
        self.per_file.iter().try_for_each(|files| files.rows(sheet, &classes))
    }

    pub fn classes(&self) -> usize {
        self.matrix.shape()[0]
    }

    /// The class's name, or else its number.
    pub fn name(&self, class: usize) -> String {
        match &self.names {
            Some(names) => one_line(&names[class]),
            None if self.outside == Some(class) => OUTSIDE.into(),
            None => class.to_string(),
        }
    }

    pub fn row(&self, class: usize) -> Result<Vec<f64>> {
        cells(&*self.matrix.slice(0, class..=class, 1)?)
    }

    /// A remark if [`VOID`] is the last class, stands apart and is on one side only.
    pub fn doubt(&self, ignores_any: bool) -> Option<String> {
        let defined = |score| -> Vec<usize> {
            let scores = self.metrics.per_class(score).into_iter().enumerate();
            scores.filter(|(_, score)| !score.is_nan()).map(|(class, _)| class).collect()
        };
        let (labels, mut predictions) = (defined(Score::Recall), defined(Score::Precision));
        predictions.extend(&self.predicted_voids);
        if self.names.is_some()
            || self.outside.is_some()
            || self.classes() != VOID + 1
            || defined(Score::IoU).contains(&(VOID - 1))
        {
            return None;
        }
        let is_binary = |side: &[usize]| side.iter().all(|class| [0, VOID].contains(class));
        match [&labels, &predictions].map(|side| side.contains(&VOID)) {
            [true, false] if is_binary(&labels) => Some(format!(
                "the only label besides 0 is {VOID}, which is never predicted; {FOREGROUND_ADVICE}"
            )),
            [false, true] if is_binary(&predictions) => Some(format!(
                "the only prediction besides 0 is {VOID}, which is never a label; {FOREGROUND_ADVICE}"
            )),
            [true, false] if !ignores_any => Some(format!(
                "the label {VOID} is never predicted; if it marks pixels to leave out, add --ignore {VOID}"
            )),
            _ => None,
        }
    }

    /// The classes worth a row and a column.
    pub fn shown(&self) -> Vec<usize> {
        let overlap = self.metrics.per_class(Score::IoU);
        let occurs =
            |class: usize| !overlap[class].is_nan() || self.predicted_voids.contains(&class);
        (0..self.classes())
            .filter(|&class| self.classes() <= ALWAYS_SHOWN || occurs(class))
            .collect()
    }
}

/// A contiguous part of the matrix.
fn cells(part: &Tensor) -> Result<Vec<f64>> {
    let counts = part.as_slice().map(|counts: &[i64]| counts.iter().map(|&n| n as f64).collect());
    counts.or_else(|| part.as_slice().map(<[f64]>::to_vec)).context("the matrix is not i64 or f64")
}

impl Report for Confusion {
    fn text(&self) -> Result<String> {
        matrix_text::render(self)
    }

    fn json(&self) -> Result<impl Serialize> {
        let metrics = &self.metrics;
        let means =
            |average| SCORES.map(|(score, name)| (name, metrics.mean(score, average))).into();
        Ok(Json {
            device: self.device.to_string(),
            classes: self.names.clone().map_or_else(|| (0..self.classes()).collect(), Into::into),
            matrix: Nested(&self.matrix),
            accuracy: metrics.accuracy(),
            kappa: metrics.kappa(),
            matthews: metrics.matthews(),
            support: metrics.support(),
            per_class: SCORES.map(|(score, name)| (name, metrics.per_class(score))).into(),
            means: AVERAGES.map(|(average, name)| (name, means(average))).into(),
            outside: self.outside,
            worst: self.per_file.as_ref().map(PerFile::worst),
        })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("matrix".into(), self.matrix.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        let names: Vec<_> = (0..self.classes()).map(|class| self.name(class)).collect();
        sheet.header(once("label").chain(names.iter().map(String::as_str)))?;
        sheet.tensor(&self.matrix, self.classes(), &names)
    }
}
