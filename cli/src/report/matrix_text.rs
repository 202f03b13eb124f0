//! A confusion matrix and its metrics, for the terminal.

use super::bars::rounded;
use super::confusion::{AVERAGES, Confusion, SCORES};
use crate::output::table;
use anyhow::Result;
use std::iter::once;

/// A larger matrix gives way to a list of its commonest mistakes.
const MAX_CLASSES: usize = 32;
const MISTAKES: usize = 10;
/// Past this width, columns are headed by numbers instead of names.
const WIDTH: usize = 120;

pub fn render(confusion: &Confusion) -> Result<String> {
    let (shown, matrix, metrics) = (confusion.shown(), &confusion.matrix, &confusion.metrics);
    let description = format!("{} {:?} on {}", matrix.dtype(), matrix.shape(), confusion.device);
    let mut lines = vec![format!("rows are labels, columns are predictions: {description}")];
    if shown.len() < confusion.classes() {
        lines[0] += &format!("; only the {} classes that occur are shown", shown.len());
    }
    if shown.len() <= MAX_CLASSES {
        lines.extend(grid(confusion, &shown)?);
    } else {
        lines
            .push("too large to print (see --plot, --json and -o); its commonest mistakes:".into());
        lines.extend(mistakes(confusion, &shown)?);
    }
    lines.push(String::new());
    lines.extend(scores(confusion, &shown));
    let [accuracy, kappa, matthews] =
        [metrics.accuracy(), metrics.kappa(), metrics.matthews()].map(share);
    lines.push(format!("\naccuracy {accuracy}, kappa {kappa}, Matthews correlation {matthews}"));
    if let Some(per_file) = &confusion.per_file {
        lines.extend(once(String::new()).chain(per_file.text()));
    }
    Ok(lines.join("\n"))
}

fn grid(confusion: &Confusion, shown: &[usize]) -> Result<Vec<String>> {
    let names: Vec<_> = shown.iter().map(|&class| confusion.name(class)).collect();
    let fits = names.iter().map(|name| name.chars().count() + table::GAP).sum::<usize>() <= WIDTH;
    let are_numbers = shown.iter().zip(&names).all(|(class, name)| *name == class.to_string());
    let mut rows = vec![vec![String::new()]];
    for (&class, name) in shown.iter().zip(names) {
        let (head, side) = match format!("[{class}]") {
            number if are_numbers => (number.clone(), number),
            _ if fits => (name.clone(), name),
            number => (number.clone(), format!("{number} {name}")),
        };
        rows[0].push(head);
        let cells = confusion.row(class)?;
        rows.push(once(side).chain(shown.iter().map(|&column| amount(cells[column]))).collect());
    }
    Ok(table::banded(&rows))
}

fn mistakes(confusion: &Confusion, shown: &[usize]) -> Result<Vec<String>> {
    let mut worst: Vec<(usize, usize, f64)> = Vec::new();
    for &label in shown {
        let cells = confusion.row(label)?.into_iter().enumerate();
        let wrong = cells.filter(|&(prediction, count)| prediction != label && count > 0.0);
        worst.extend(wrong.map(|(prediction, count)| (label, prediction, count)));
        worst.sort_by(|a, b| f64::total_cmp(&b.2, &a.2));
        worst.truncate(MISTAKES);
    }
    let rows = worst.into_iter().map(|(label, prediction, count)| {
        vec![confusion.name(label), confusion.name(prediction), amount(count)]
    });
    let heads = ["label", "prediction", "count"].map(String::from).to_vec();
    Ok(table::with_text_in(&[0, 1], once(heads).chain(rows)))
}

fn scores(confusion: &Confusion, shown: &[usize]) -> Vec<String> {
    let metrics = &confusion.metrics;
    // Dice is another name for F1.
    let [scores @ .., _] = SCORES;
    let (per_class, support) =
        (scores.map(|(score, _)| metrics.per_class(score)), metrics.support());
    let heads = once("class").chain(scores.map(|(_, name)| name)).chain(["support"]);
    let classes = shown.iter().map(|&class| {
        let shares = per_class.iter().map(|values| share(values[class]));
        once(confusion.name(class)).chain(shares).chain([amount(support[class])]).collect()
    });
    let means = AVERAGES.map(|(average, name)| {
        let shares = scores.map(|(score, _)| share(metrics.mean(score, average)));
        once(format!("{name} mean")).chain(shares).collect()
    });
    table::with_text_in(&[0], once(heads.map(String::from).collect()).chain(classes).chain(means))
}

/// A metric, which may be undefined.
pub fn share(value: f64) -> String {
    if value.is_nan() { "-".into() } else { format!("{value:.4}") }
}

/// A count, or a sum of weights without its rounding noise.
pub fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e16 {
        value.to_string()
    } else {
        rounded(value, value.abs() * 1e-6)
    }
}
