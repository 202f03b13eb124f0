//! Near-duplicates, as groups or as pairs.

use crate::output::csv::Sheet;
use crate::output::terminal::one_line;
use crate::output::value::Value;
use crate::output::{Report, table};
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use std::iter::once;
use twinops::{Duplicates, Tensor, View};

const MAX_LINES: usize = 1000;
const MAX_MEMBERS: usize = 20;
const SEE_ALL: &str = "see --json and -o";

/// `None` if rows go by their numbers.
pub struct RowNames(pub Option<Vec<String>>);

impl RowNames {
    fn text(&self, row: i64) -> String {
        self.0.as_ref().map_or_else(|| row.to_string(), |names| one_line(&names[row as usize]))
    }

    fn json(&self, row: i64) -> serde_json::Value {
        self.0.as_ref().map_or(row.into(), |names| names[row as usize].as_str().into())
    }
}

pub struct Groups {
    /// For each code, the lowest row of its group.
    labels: Tensor,
    /// Those of two or more, in order of their first rows.
    groups: Vec<Vec<i64>>,
    names: RowNames,
}

impl Groups {
    pub fn new(labels: Tensor, names: RowNames) -> Result<Self> {
        let mut later: Vec<_> = labels
            .to_vec::<i64>()?
            .into_iter()
            .zip(0..)
            .filter(|(first, row)| first != row)
            .collect();
        later.sort_unstable();
        let members = |group: &[(i64, i64)]| {
            once(group[0].0).chain(group.iter().map(|member| member.1)).collect()
        };
        Ok(Self { labels, groups: later.chunk_by(|a, b| a.0 == b.0).map(members).collect(), names })
    }
}

impl Report for Groups {
    fn text(&self) -> Result<String> {
        let (count, members) = (self.groups.len(), self.groups.iter().map(Vec::len).sum::<usize>());
        let title = format!(
            "{members} of {} codes are in {count} group{}, on {}",
            self.labels.len(),
            if count == 1 { "" } else { "s" },
            self.labels.device()
        );
        let line = |group: &Vec<i64>| {
            let rest = (group.len() > MAX_MEMBERS)
                .then(|| format!("and {} more", group.len() - MAX_MEMBERS));
            Vec::from_iter(
                group.iter().take(MAX_MEMBERS).map(|&row| self.names.text(row)).chain(rest),
            )
            .join(", ")
        };
        let rest = (count > MAX_LINES)
            .then(|| format!("and {} more groups; {SEE_ALL}", count - MAX_LINES));
        Ok(Vec::from_iter(
            once(title).chain(self.groups.iter().take(MAX_LINES).map(line)).chain(rest),
        )
        .join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let groups: Vec<Vec<_>> = self
            .groups
            .iter()
            .map(|group| group.iter().map(|&row| self.names.json(row)).collect())
            .collect();
        Ok(json!({"device": self.labels.device().to_string(), "groups": groups}))
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![("groups".into(), self.labels.view())]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(["group", "id"])?;
        for (number, group) in (0..).zip(&self.groups) {
            for &row in group {
                sheet.value(Value::Int(number))?;
                sheet.text(&self.names.text(row))?;
                sheet.end_row()?;
            }
        }
        Ok(())
    }
}

pub struct Pairs {
    pub found: Duplicates,
    pub names: RowNames,
}

#[derive(Serialize)]
struct PairsJson {
    device: String,
    pairs: Vec<[serde_json::Value; 2]>,
    distances: Vec<i32>,
}

impl Pairs {
    const COLUMNS: [&str; 3] = ["first", "second", "distance"];

    fn cells(&self) -> Result<impl Iterator<Item = [String; 3]>> {
        let (pairs, distances) =
            (self.found.pairs.to_vec::<i64>()?, self.found.distances.to_vec::<i32>()?);
        let row = move |(at, distance): (usize, i32)| {
            [
                self.names.text(pairs[2 * at]),
                self.names.text(pairs[2 * at + 1]),
                distance.to_string(),
            ]
        };
        Ok(distances.into_iter().enumerate().map(row))
    }
}

impl Report for Pairs {
    fn text(&self) -> Result<String> {
        let count = self.found.distances.len();
        let rows = once(Self::COLUMNS.map(String::from))
            .chain(self.cells()?.take(MAX_LINES))
            .map(Vec::from);
        let rest =
            (count > MAX_LINES).then(|| format!("and {} more; {SEE_ALL}", count - MAX_LINES));
        let title = format!("{count} pairs, on {}", self.found.pairs.device());
        Ok(Vec::from_iter(once(title).chain(table::with_text_in(&[0, 1], rows)).chain(rest))
            .join("\n"))
    }

    fn json(&self) -> Result<impl Serialize> {
        let pairs = self
            .found
            .pairs
            .to_vec::<i64>()?
            .as_chunks::<2>()
            .0
            .iter()
            .map(|pair| pair.map(|row| self.names.json(row)))
            .collect();
        Ok(PairsJson {
            device: self.found.pairs.device().to_string(),
            pairs,
            distances: self.found.distances.to_vec()?,
        })
    }

    fn tensors(&self) -> Vec<(String, View<'_>)> {
        vec![
            ("pairs".into(), self.found.pairs.view()),
            ("distances".into(), self.found.distances.view()),
        ]
    }

    fn rows(&self, sheet: &mut Sheet) -> Result<()> {
        sheet.header(Self::COLUMNS)?;
        self.cells()?.try_for_each(|row| sheet.header(row.iter().map(String::as_str)))
    }
}
