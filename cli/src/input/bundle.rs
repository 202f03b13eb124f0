//! A file of named tensors.

use super::Array;
use super::listing::listing;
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
            (None, Some(name)) => {
                bail!("there is no tensor {name:?}; {}", self.listing(Some(name)))
            }
            (None, None) => bail!("choose a tensor with FILE:NAME; {}", self.listing(None)),
        }
    }

    fn listing(&self, wanted: Option<&str>) -> String {
        let names: Vec<_> = self.0.iter().map(|entry| entry.name.as_str()).collect();
        match listing(&names, wanted, |at| format!("{}  {}", names[at], self.0[at].summary)) {
            lines if lines.is_empty() => "the file has none".into(),
            lines => format!("the file has{lines}"),
        }
    }
}
