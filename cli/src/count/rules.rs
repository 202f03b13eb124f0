//! What becomes of labels and predictions before they are counted.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use twinops::ConfusionOptions;

/// What a watched label is renamed to, plus its own value. No map gives a class so low.
const WATCHED: i64 = i64::MIN / 2;

pub struct Rules {
    /// The library lets one ignored label be of any size.
    largest_ignored: Option<i128>,
    other_ignored: Vec<i64>,
    /// Of the labels and the predictions, in order of the old value.
    maps: [Vec<(i64, i64)>; 2],
    /// The labels' map, with strays in place of the labels that it may have forgotten.
    watching_map: Vec<(i64, i64)>,
    pub outside_as_miss: bool,
}

impl Rules {
    pub fn new(
        ignored: &[i128],
        maps: [Vec<(i64, i64)>; 2],
        outside_as_miss: bool,
    ) -> Result<Self> {
        let mut ignored = Vec::from_iter(BTreeSet::from_iter(ignored.iter().copied()));
        ignored.sort_by_key(|label| label.unsigned_abs());
        let largest_ignored = ignored.pop();
        let narrow = |label: i128| {
            label.try_into().ok().with_context(|| format!("--ignore {label} is too large"))
        };
        let other_ignored = ignored.into_iter().map(narrow).collect::<Result<_>>()?;
        let watching_map = maps[0].clone();
        let mut rules =
            Self { largest_ignored, other_ignored, maps, watching_map, outside_as_miss };
        rules.watching_map.extend(rules.forgotten().into_iter().map(|it| (it, WATCHED + it)));
        Ok(rules)
    }

    /// A map that gives every class from 0 up is likely meant to list every label. One that it does not
    /// list would join the class of its own number unseen.
    fn forgotten(&self) -> Vec<i64> {
        let given = self.maps[0].iter().map(|pair| pair.1).filter(|&it| !self.ignores(it.into()));
        let classes = BTreeSet::from_iter(given);
        let is_complete = classes.len() > 1 && classes.iter().copied().eq(0..classes.len() as i64);
        classes.into_iter().filter(|&it| is_complete && self.listed(0, it).is_none()).collect()
    }

    /// The label that a stray stands for, if it is one that was being watched for.
    pub fn watched(stray: i128) -> Option<u32> {
        (stray - i128::from(WATCHED)).try_into().ok()
    }

    /// While it `watches`, a label that the map may have forgotten is a [`watched`](Self::watched) stray.
    pub fn options(&self, classes: usize, watches: bool) -> ConfusionOptions<'_> {
        let options = ConfusionOptions::from(classes)
            .ignore_labels(&self.other_ignored)
            .label_map(if watches { &self.watching_map } else { &self.maps[0] })
            .prediction_map(&self.maps[1])
            .outside_as_miss(self.outside_as_miss);
        self.largest_ignored.map_or(options, |label| options.ignore_label(label))
    }

    pub fn ignores(&self, label: i128) -> bool {
        self.largest_ignored == Some(label)
            || self.other_ignored.iter().any(|&it| label == it.into())
    }

    pub fn ignores_any(&self) -> bool {
        self.largest_ignored.is_some()
    }

    /// Whether there is a map for the labels (0) or the predictions (1).
    pub fn renames(&self, side: usize) -> bool {
        !self.maps[side].is_empty()
    }

    pub fn renamed(&self, side: usize, value: i128) -> i128 {
        value.try_into().ok().and_then(|it| self.listed(side, it)).map_or(value, i128::from)
    }

    fn listed(&self, side: usize, value: i64) -> Option<i64> {
        let map = &self.maps[side];
        Some(map[map.binary_search_by_key(&value, |pair| pair.0).ok()?].1)
    }
}
