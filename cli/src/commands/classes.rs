//! The options of `confusion` that say what its classes are.

use crate::count::rules::Rules;
use crate::input::{self, Input, LabelMap};
use crate::limits::{MAX_CLASSES, MAX_INFERRED_CLASSES};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ClassOptions {
    /// The number of classes [default: the largest label or prediction, plus one]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    classes: Option<usize>,
    /// The names of the classes, one to a line from class 0 on
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Rename the true labels, before --ignore, by a table of two columns: from (a number, or a
    /// colour such as #804080) and to
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Rename the predictions likewise
    #[arg(long, value_name = "FILE")]
    map_predictions: Option<PathBuf>,
    /// Drop the samples that have this true label, such as 255, -100 or a name; it may be repeated
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    ignore: Vec<String>,
    /// Count a prediction that is no class as a miss, in a last column
    #[arg(long)]
    outside_as_miss: bool,
}

/// What the options and the inputs say of the classes.
pub struct Classes {
    pub names: Option<Vec<String>>,
    /// `None` if it is to be inferred.
    pub count: Option<usize>,
    /// How many the labels' map gives.
    pub least: usize,
    pub rules: Rules,
    /// The labels that have no scores, if they are rows of the matrix.
    pub unscored: Vec<i128>,
}

impl ClassOptions {
    /// Makes the inputs read as class numbers. `scored` is the length of the predictions' class axis.
    pub fn apply(&self, mut inputs: [&mut Input; 2], scored: Option<usize>) -> Result<Classes> {
        let listed = self.names.as_deref().map(input::class_names).transpose()?;
        let known = listed.as_deref().unwrap_or_default();
        let mut maps = [LabelMap::default(), LabelMap::default()];
        for (side, path) in [&self.map, &self.map_predictions].into_iter().enumerate() {
            let Some(path) = path else { continue };
            maps[side] = LabelMap::read(path, known)?;
            maps[side].colours().map(|it| inputs[side].read_by_colour(it)).transpose()?;
        }

        let has_map = self.map.is_some() || self.map_predictions.is_some();
        let needs_numbers = has_map || listed.is_some() || self.outside_as_miss;
        let ([labels, predictions], is_free) = (inputs, self.classes.is_none() && !needs_numbers);
        let shared = input::share_class_names(labels, predictions, &self.ignore, is_free)?;
        ensure!(
            shared.is_none() || !needs_numbers,
            "{} or {} has class names, but --names, the maps and --outside-as-miss are for numbers",
            labels.name,
            predictions.name
        );
        let (names, ignored, mut unscored) = match shared {
            Some(shared) => (Some(shared.names), vec![-1], shared.unscored),
            None => {
                let numbers = self.ignore.iter().map(|label| number_of(label, known));
                let ignored = numbers.collect::<Result<Vec<_>>>()?;
                (listed, ignored.clone(), ignored)
            }
        };
        let rules =
            Rules::new(&ignored, maps.each_ref().map(LabelMap::pairs), self.outside_as_miss)?;
        let least = needed(maps[0].classes().map(i128::from), &rules);
        let count = self.count(names.as_ref().map(Vec::len), scored, least, &rules)?;
        unscored.extend(count.filter(|_| self.outside_as_miss).map(|count| count as i128));
        Ok(Classes { names, count, least, rules, unscored })
    }

    /// The number of classes, if it is given or follows from the names, the scores or the map.
    fn count(
        &self,
        named: Option<usize>,
        scored: Option<usize>,
        least: usize,
        rules: &Rules,
    ) -> Result<Option<usize>> {
        let is_loose = rules.renames(1) || self.outside_as_miss;
        if let Some((given, named)) = self.classes.zip(named) {
            ensure!(given == named, "--classes is {given}, but the input has {named} classes");
        }
        let given = self.classes.or(named);
        if let Some((given, scored)) = given.zip(scored).filter(|_| !is_loose) {
            let option = if self.classes.is_some() { "--classes is" } else { "the names number" };
            ensure!(given == scored, "{option} {given}, but the input has {scored} classes");
        }
        let of_scores = |len: usize| match rules.renames(1) && len <= MAX_CLASSES {
            true => {
                needed((0..len as i128).map(|argmax| rules.renamed(1, argmax)), rules).max(least)
            }
            false => len,
        };
        let of_map = Some(least).filter(|&least| least > 0 && self.outside_as_miss);
        let count = given.or(of_map).or(scored.map(of_scores));
        ensure!(
            count.is_some() || !self.outside_as_miss,
            "--outside-as-miss needs the classes; give --classes, --names or --map"
        );
        match count {
            Some(count) => {
                ensure!(
                    count <= MAX_CLASSES,
                    "{count} classes are past the limit of {MAX_CLASSES}"
                );
            }
            None => ensure!(
                least <= MAX_INFERRED_CLASSES,
                "the map gives {least} classes, past the limit of {MAX_INFERRED_CLASSES} without --classes"
            ),
        }
        Ok(count)
    }
}

/// The largest of these classes that is not ignored, plus one.
fn needed(classes: impl Iterator<Item = i128>, rules: &Rules) -> usize {
    classes.filter(|&class| !rules.ignores(class)).fold(0, |count, it| count.max(it + 1)) as usize
}

/// The number of a label to ignore, which may be one of the `names`.
fn number_of(label: &str, names: &[String]) -> Result<i128> {
    // As floats are labels, 255.0 is 255.
    let whole = label.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
    let number = match whole.map_or(label, |(whole, _)| whole).parse() {
        Ok(number) => Some(number),
        Err(_) => input::class_named(names, label)?.map(|class| class as i128),
    };
    number.with_context(|| {
        let nor = if names.is_empty() { "" } else { ", which is not among --names" };
        format!("the classes are numbers, but --ignore is {label:?}{nor}")
    })
}
