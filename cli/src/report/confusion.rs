//! A confusion matrix and its metrics.

use super::matrix_text;
use crate::output::Report;
use crate::output::csv::Sheet;
use crate::output::json::Nested;
use crate::output::terminal::one_line;
use crate::output::value::Value;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
use std::iter::once;
use twinops::{Average, Device, Metrics, Score, Tensor, View};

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
pub const VOID: usize = 255;
/// With more classes than this, those that never occur are not shown.
const ALWAYS_SHOWN: usize = 16;

pub struct Confusion {
    /// On the CPU.
    pub matrix: Tensor,
    pub metrics: Metrics,
    /// Where it was counted.
    pub device: Device,
    names: Option<Vec<String>>,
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
}

impl Confusion {
    pub fn new(matrix: Tensor, names: Option<Vec<String>>, device: Device) -> Result<Self> {
        Ok(Self { metrics: Metrics::of(&matrix)?, matrix, device, names })
    }

    pub fn classes(&self) -> usize {
        self.matrix.shape()[0]
    }

    /// The class's name, or else its number.
    pub fn name(&self, class: usize) -> String {
        self.names.as_ref().map_or_else(|| class.to_string(), |names| one_line(&names[class]))
    }

    pub fn row(&self, class: usize) -> Result<Vec<f64>> {
        let cells = Value::all(&*self.matrix.slice(0, class..=class, 1)?)?;
        Ok(cells.into_iter().map(Value::real).collect())
    }

    /// Whether [`VOID`] is the last class, stands apart from the others and is never predicted.
    pub fn has_void(&self) -> bool {
        let is_undefined = |score, class: usize| self.metrics.per_class(score)[class].is_nan();
        self.classes() == VOID + 1
            && is_undefined(Score::IoU, VOID - 1)
            && is_undefined(Score::Precision, VOID)
            && !is_undefined(Score::Recall, VOID)
    }

    /// The classes worth a row and a column.
    pub fn shown(&self) -> Vec<usize> {
        let overlap = self.metrics.per_class(Score::IoU);
        let is_shown = |&class: &usize| self.classes() <= ALWAYS_SHOWN || !overlap[class].is_nan();
        (0..self.classes()).filter(is_shown).collect()
    }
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
