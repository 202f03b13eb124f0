//! The scores of each pair of files.

use super::matrix_text::share;
use crate::input::Array;
use crate::output::csv::Sheet;
use crate::output::table;
use anyhow::Result;
use serde::Serialize;
use std::iter::once;
use twinops::{Average, Metrics, Score};

const WORST: usize = 5;

#[derive(Default)]
pub struct PerFile(Vec<File>);

#[derive(Serialize)]
pub struct File {
    labels: String,
    predictions: String,
    samples: u64,
    accuracy: f64,
    /// Over the classes that the file has or is predicted to have.
    mean_iou: f64,
    mean_dice: f64,
    /// Of just those classes.
    #[serde(skip)]
    iou: Vec<(usize, f64)>,
}

impl PerFile {
    pub fn add(&mut self, arrays: &[&Array], metrics: &Metrics) {
        let iou = metrics.per_class(Score::IoU).into_iter().enumerate();
        self.0.push(File {
            labels: arrays[0].name.clone(),
            predictions: arrays[1].name.clone(),
            samples: metrics.support().iter().sum::<f64>() as u64,
            accuracy: metrics.accuracy(),
            mean_iou: metrics.mean(Score::IoU, Average::Macro),
            mean_dice: metrics.mean(Score::Dice, Average::Macro),
            iou: iou.filter(|(_, share)| !share.is_nan()).collect(),
        });
    }

    /// Those with the lowest mean IoU. A file with no samples has none.
    pub fn worst(&self) -> Vec<&File> {
        let mut files = Vec::from_iter(self.0.iter().filter(|file| !file.mean_iou.is_nan()));
        files.sort_by(|a, b| a.mean_iou.total_cmp(&b.mean_iou));
        files.truncate(WORST);
        files
    }

    pub fn text(&self) -> Vec<String> {
        let heads = ["worst files", "mean iou", "accuracy"].map(String::from).to_vec();
        let row = |it: &File| vec![it.labels.clone(), share(it.mean_iou), share(it.accuracy)];
        table::with_text_in(&[0], once(heads).chain(self.worst().into_iter().map(row)))
    }

    /// With a column for each of the `classes`. A score that is undefined is an empty cell.
    pub fn rows(&self, sheet: &mut Sheet, classes: &[(usize, String)]) -> Result<()> {
        let of_classes = Vec::from_iter(classes.iter().map(|(_, name)| format!("iou_{name}")));
        let heads = ["labels", "predictions", "samples", "accuracy", "mean_iou", "mean_dice"];
        sheet.header(heads.into_iter().chain(of_classes.iter().map(String::as_str)))?;
        for file in &self.0 {
            for text in [&file.labels, &file.predictions, &file.samples.to_string()] {
                sheet.text(text)?;
            }
            let iou = |(class, _): &(usize, _)| {
                let found = file.iou.binary_search_by_key(class, |it| it.0);
                found.map_or(f64::NAN, |at| file.iou[at].1)
            };
            let means = [file.accuracy, file.mean_iou, file.mean_dice];
            for score in means.into_iter().chain(classes.iter().map(iou)) {
                sheet.text(&if score.is_nan() { String::new() } else { score.to_string() })?;
            }
            sheet.end_row()?;
        }
        Ok(())
    }
}
