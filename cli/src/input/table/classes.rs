//! Numbering the class names of two columns alike.

use super::super::Input;
use super::super::array::{Array, Storage};
use super::Column;
use super::cell::{class_name, loosely};
use crate::limits::MAX_INFERRED_CLASSES;
use crate::output::terminal::note;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;

/// How spreadsheets and libraries write a missing value, by [`loosely`].
const MISSING: [&str; 9] = ["", "na", "null", "none", "value", "ref", "div0", "name", "num"];

pub struct ClassNames {
    /// In the order of their numbers.
    pub names: Vec<String>,
    /// The numbers of the ignored names that are predicted. As labels, all ignored names read as -1.
    pub unscored: Vec<i128>,
}

/// If either input is a column with names, makes both read as numbers of their sorted names. If the
/// number of classes is inferred, two columns' numbers that are no row's, such as -1, are names too.
pub fn share_class_names(
    labels: &mut Input,
    predictions: &mut Input,
    ignored: &[String],
    is_inferred: bool,
) -> Result<Option<ClassNames>> {
    let ignored: Vec<_> = ignored.iter().map(|name| class_name(name.trim()).into_owned()).collect();
    let files = [labels.name.clone(), predictions.name.clone()];
    let columns = [labels, predictions].map(|input| match &mut input.arrays[0].storage {
        Storage::Column(column) => Some(&mut **column),
        _ => None,
    });
    let mut named = files.iter().zip(&columns).filter_map(|(file, column)| {
        let column = column.as_ref()?;
        let (name, line) = column.first(|name| !is_number(name))?;
        Some(format!("{file} has the name {name:?} at {}", column.layout.place(line)))
    });
    let (first_name, both_have_names) = (named.next(), named.next().is_some());
    let [Some(labels), Some(predictions)] = columns else {
        let Some(first_name) = first_name else { return Ok(None) };
        bail!("{first_name}, but the other input has class numbers");
    };

    let seen = [&labels.survey.classes, &predictions.survey.classes];
    let kept = seen[0].keys().filter(|name| !ignored.contains(name));
    let mut names: Vec<_> = kept.chain(seen[1].keys()).cloned().collect();
    names.sort_by_cached_key(|name| (!is_number(name), name.parse::<i64>().ok(), name.clone()));
    names.dedup();
    let are_few = names.len().max(seen[0].len()) <= MAX_INFERRED_CLASSES;
    if let Some(first_name) = first_name {
        ensure!(
            are_few,
            "{first_name}, and the names are past the limit of {MAX_INFERRED_CLASSES} classes"
        );
        ensure!(
            both_have_names || seen[0].keys().any(|name| seen[1].contains_key(name)),
            "{first_name}, but the other column has class numbers"
        );
    } else {
        let is_row = |name: &&String| name.parse().is_ok_and(|n: usize| n < MAX_INFERRED_CLASSES);
        let stray = names.iter().find(|name| !is_row(name));
        let Some(stray) = stray.filter(|_| is_inferred && are_few) else { return Ok(None) };
        note(format_args!("{stray} is counted as a class, so classes go by name"));
    }
    labels.check_mixture(&files[0], &ignored)?;
    predictions.check_mixture(&files[1], &ignored)?;
    note_lookalikes(&names);

    let numbering: HashMap<_, i64> = names.iter().cloned().zip(0..).collect();
    let unscored = ignored.iter().filter_map(|name| Some((*numbering.get(name)?).into())).collect();
    predictions.survey.numbering = numbering.clone();
    labels.survey.numbering = numbering;
    labels.survey.numbering.extend(ignored.into_iter().map(|name| (name, -1)));
    Ok(Some(ClassNames { names, unscored }))
}

/// Makes a column read as the `number` of each class. Tells it, and returns, whether any is a name.
pub fn number_classes(
    array: &mut Array,
    number: impl Fn(&str, bool) -> Result<i64>,
) -> Result<bool> {
    let Storage::Column(column) = &mut array.storage else { return Ok(false) };
    column.check_mixture(&array.name, &[])?;
    note_lookalikes(&Vec::from_iter(column.survey.classes.keys().cloned()));
    let has_names = column.first(|name| !is_number(name)).is_some();
    for (name, &line) in &column.survey.classes {
        let place = || format!("{}: {}", array.name, column.layout.place(line));
        column.survey.numbering.insert(name.clone(), number(name, has_names).with_context(place)?);
    }
    Ok(has_names)
}

impl Column {
    /// The topmost class that passes `test`, and its line.
    fn first(&self, test: impl Fn(&str) -> bool) -> Option<(&str, u64)> {
        self.survey.classes.iter().map(|(name, &line)| (&name[..], line)).find(|it| test(it.0))
    }

    /// A name among numbers may be a class, or a slip.
    fn check_mixture(&self, file: &str, ignored: &[String]) -> Result<()> {
        let is_name = |name: &str| !is_number(name) && ignored.iter().all(|it| it != name);
        if self.first(is_number).is_none() {
            return Ok(());
        }
        let is_missing = |name: &str| is_name(name) && MISSING.contains(&loosely(name).as_str());
        if let Some((name, line)) = self.first(is_missing) {
            let place = self.layout.place(line);
            bail!("{file}: {place}: {name:?} is a missing value; fill it in or delete its row");
        }
        if let Some((name, line)) = self.first(is_name) {
            let place = self.layout.place(line);
            note(format_args!("{file}: {place}: {name:?} is not a number, so classes go by name"));
        }
        Ok(())
    }
}

fn is_number(name: &str) -> bool {
    name.parse::<i64>().is_ok()
}

fn note_lookalikes(names: &[String]) {
    let mut spellings = HashMap::new();
    let mut words = names.iter().filter(|name| !is_number(name) && !loosely(name).is_empty());
    if let Some((a, b)) =
        words.find_map(|name| Some((spellings.insert(loosely(name), name)?, name)))
    {
        note(format_args!("{a:?} and {b:?} look alike, but are counted as two classes"));
    }
}
