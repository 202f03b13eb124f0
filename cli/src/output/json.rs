//! Tensors as JSON.

use super::value::{Value, values};
use anyhow::Result;
use serde::ser::{Error, Serialize, Serializer};
use std::cell::RefCell;
use twinops::Tensor;

/// A contiguous tensor as nested lists. One without elements is `[]`, whatever its shape.
pub struct Nested<'a>(pub &'a Tensor);

/// The next elements that fill `shape`.
struct Part<'a, I> {
    shape: &'a [usize],
    values: &'a RefCell<I>,
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let values = RefCell::new(values(self.0).map_err(Error::custom)?);
        let shape = if self.0.is_empty() { &[0] } else { self.0.shape() };
        Part { shape, values: &values }.serialize(serializer)
    }
}

impl<I: Iterator<Item = Result<Value>>> Serialize for Part<'_, I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.shape {
            [] => {
                let next = self.values.borrow_mut().next();
                next.transpose().map_err(Error::custom)?.serialize(serializer)
            }
            [len, shape @ ..] => {
                serializer.collect_seq((0..*len).map(|_| Part { shape, values: self.values }))
            }
        }
    }
}
