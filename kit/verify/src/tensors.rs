//! The inputs of a case, as an op is given them.

use crate::Arguments;
use std::ops::Index;
use twinops::{Device, Tensor, View};

/// The inputs of a case on the device under test, by name: `tensors["x"]`.
#[derive(Debug)]
pub struct Tensors<'a> {
    pub(crate) device: &'a Device,
    pub(crate) arguments: &'a Arguments,
    pub(crate) views: Vec<(&'a str, View<'a>)>,
}

impl Tensors<'_> {
    /// An input that may be absent.
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.views.iter().find(|(other, _)| *other == name).map(|(_, view)| &**view)
    }

    /// The device under test.
    pub fn device(&self) -> &Device {
        self.device
    }

    /// The arrays that the tensors were made from, and the op's settings.
    pub fn arguments(&self) -> &Arguments {
        self.arguments
    }
}

impl Index<&str> for Tensors<'_> {
    type Output = Tensor;

    fn index(&self, name: &str) -> &Tensor {
        self.get(name).unwrap_or_else(|| panic!("the case has no tensor `{name}`"))
    }
}
