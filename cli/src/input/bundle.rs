//! A file of named tensors.

use super::Array;
use crate::output::terminal::one_line;
use anyhow::{Result, bail};

/// In the order of their names.
pub struct Bundle(pub Vec<Entry>);

pub struct Entry {
    pub name: String,
    /// Its dtype and shape, as far as they are known.
    pub summary: String,
    /// One that cannot be read does not spoil the others.
    pub array: Result<Array>,
}

impl Bundle {
    pub(super) fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Self(entries)
    }

    /// The tensor of that name, or the only one.
    pub(super) fn choose(mut self, name: Option<&str>) -> Result<Array> {
        let index = match name {
            Some(name) => self.0.iter().position(|entry| entry.name == name),
            None => (self.0.len() == 1).then_some(0),
        };
        match (index, name) {
            (Some(index), _) => self.0.swap_remove(index).array,
            (None, Some(name)) => bail!("there is no tensor {name:?}; {}", self.listing()),
            (None, None) => bail!("choose a tensor with FILE:NAME; {}", self.listing()),
        }
    }

    fn listing(&self) -> String {
        let line = |entry: &Entry| format!("\n  {}  {}", one_line(&entry.name), entry.summary);
        match self.0.iter().map(line).collect::<String>() {
            lines if lines.is_empty() => "the file has none".into(),
            lines => format!("the file has{lines}"),
        }
    }
}
