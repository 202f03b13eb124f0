//! A classifier's metrics.

use super::share;
use crate::output::csv::Sheet;
use crate::output::terminal::one_line;
use crate::output::value::Value;
use crate::output::{Report, table};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::iter::once;
use twinops::{Area, Areas, Curve, Device, ReliabilityAccumulator, Tensor, TopKAccumulator, View};

const MAX_ROWS: usize = 32;
const COLUMNS: [&str; 6] = [
    "roc_auc",
    "average_precision",
    "roc_auc_lower",
    "roc_auc_upper",
    "average_precision_lower",
    "average_precision_upper",
];

pub struct Judged {
    device: Device,
    samples: usize,
    pub names: Vec<String>,
    pub areas: Vec<Areas>,
    /// The areas, in [`COLUMNS`].
    table: Tensor,
    pub top_k: Option<TopKAccumulator>,
    pub ks: Vec<usize>,
    pub reliability: Option<ReliabilityAccumulator>,
    /// Those to draw: of a class, or of all pooled.
    pub curves: Vec<(Option<usize>, Curve)>,
}

fn columns(&Areas { roc_auc: roc, average_precision: precision, .. }: &Areas) -> [f64; 6] {
    [roc.value, precision.value, roc.lower, roc.upper, precision.lower, precision.upper]
}

impl Judged {
    pub fn new(
        device: Device,
        samples: usize,
        areas: Vec<Areas>,
        top_k: Option<TopKAccumulator>,
        reliability: Option<ReliabilityAccumulator>,
        curves: Vec<(Option<usize>, Curve)>,
    ) -> Result<Self> {
        let table = Tensor::from_vec(
            areas.iter().flat_map(columns).collect(),
            &[areas.len(), COLUMNS.len()],
        )?;
        Ok(Self {
            device,
            samples,
            names: Vec::new(),
            areas,
            table,
            top_k,
            ks: Vec::new(),
            reliability,
            curves,
        })
    }

    fn means(&self) -> [(&str, Areas); 2] {
        [("macro", Areas::mean(&self.areas)), ("weighted", Areas::weighted_mean(&self.areas))]
    }

    fn accuracies(&self) -> impl Iterator<Item = (usize, f64)> {
        self.top_k.iter().flat_map(|seen| self.ks.iter().map(|&k| (k, seen.accuracy(k))))
    }
}

impl Report for Judged {
    fn text(&self) -> Result<String> {
        let classes = self.areas.len();
        let cells = |name: String, areas: &Areas| {
            vec![
                name,
                share(areas.roc_auc.value),
                share(areas.average_precision.value),
                areas.positives.to_string(),
            ]
        };
        let heads =
            ["class", "ROC-AUC", "average precision", "positives"].map(String::from).to_vec();
        let each = self
            .names
            .iter()
            .zip(&self.areas)
            .filter(|_| classes <= MAX_ROWS)
            .map(|(name, areas)| cells(one_line(name), areas));
        let means = self
            .means()
            .into_iter()
            .filter(|_| classes > 1)
            .map(|(name, mean)| cells(format!("{name} mean"), &mean)[..3].to_vec());
        let mut lines = vec![format!("{} samples on {}", self.samples, self.device)];
        if classes > MAX_ROWS {
            lines[0] += &format!("; for each of the {classes} classes, see --json and -o");
        }
        lines.extend(table::with_text_in(&[0], once(heads).chain(each).chain(means)));
        let doubt = |area: Area| area.upper - area.lower;
        let doubt = self
            .areas
            .iter()
            .flat_map(|it| [it.roc_auc, it.average_precision])
            .map(doubt)
            .fold(0.0, f64::max);
        lines.extend((doubt > 0.0).then(|| format!("the scores were too many to sort; every area is within {doubt:.1e} of the exact one")));
        let accuracies =
            self.accuracies().map(|(k, accuracy)| format!("top-{k} accuracy {}", share(accuracy)));
        let error = self
            .reliability
            .iter()
            .map(|seen| format!("expected calibration error {}", share(seen.calibration_error())));
        let summary = Vec::from_iter(accuracies.chain(error)).join(", ");
        lines.extend((!summary.is_empty()).then(|| format!("\n{summary}")));
        Ok(lines.join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let positives = Vec::from_iter(self.areas.iter().map(|areas| areas.positives));
        let mut fields = json!({"device": self.device.to_string(), "classes": self.names, "positives": positives});
        for (column, name) in COLUMNS.into_iter().enumerate() {
            fields[name] = self.areas.iter().map(|areas| columns(areas)[column]).collect();
            self.means()
                .into_iter()
                .for_each(|(mean, areas)| fields[mean][name] = columns(&areas)[column].into());
        }
        if self.top_k.is_some() {
            fields["top_k_accuracy"] = json!(BTreeMap::from_iter(self.accuracies()));
        }
        if let Some(seen) = &self.reliability {
            fields["calibration_error"] = seen.calibration_error().into();
            let bins = seen.diagram().into_iter().map(|bin| json!({"count": bin.count, "confidence": bin.confidence, "accuracy": bin.accuracy}));
            fields["reliability"] = bins.collect();
        }
        Ok(fields)
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("areas".into(), self.table.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["class", "positives"].into_iter().chain(COLUMNS))?;
        for (name, areas) in self.names.iter().zip(&self.areas) {
            sheet.text(name)?;
            sheet.value(Value::Int(areas.positives.into()))?;
            columns(areas).into_iter().try_for_each(|area| sheet.value(Value::Double(area)))?;
            sheet.end_row()?;
        }
        Ok(())
    }
}
