//! The arrays of a case, and how each is handed to the op.

use crate::Array;
use crate::placement::Placement;
use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;
use twinops::DType;

/// The inputs of a case, by name: `arguments["x"]`.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub(crate) inputs: BTreeMap<String, Input>,
    pub(crate) output: Output,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// Shared, as the variants of a case mostly keep its elements.
    pub array: Arc<Array>,
    pub placement: Placement,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// A tensor on the device under test.
    Resident,
    /// A tensor that stays on the CPU.
    OnCpu,
    /// The value of a 0-d array, as a plain number.
    Number,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Output {
    /// The op makes its own.
    #[default]
    New,
    /// The op is given one.
    Into(DType, Placement),
    /// The op overwrites its first input.
    InPlace,
}

impl Arguments {
    /// No inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input, or replaces the one of that name.
    #[must_use]
    pub fn input(self, name: &str, array: Array) -> Self {
        self.input_as(Form::Resident, name, array)
    }

    /// Drops an input.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.inputs.remove(name);
        self
    }

    /// Lets the runner, in some cases, give [`Op::run_into`](crate::Op::run_into) an output of this
    /// dtype.
    #[must_use]
    pub fn output(self, dtype: DType) -> Self {
        Self { output: Output::Into(dtype, Placement::default()), ..self }
    }

    /// An input that may be absent.
    pub fn get(&self, name: &str) -> Option<&Array> {
        self.inputs.get(name).map(|input| &*input.array)
    }

    pub(crate) fn input_as(mut self, form: Form, name: &str, array: Array) -> Self {
        let input = Input { array: Arc::new(array), placement: Placement::default(), form };
        self.inputs.insert(name.into(), input);
        self
    }

    pub(crate) fn is_number(&self, name: &str) -> bool {
        self.inputs.get(name).is_some_and(|input| input.form == Form::Number)
    }

    /// Checks that there are these inputs and no others.
    pub(crate) fn check_names(&self, required: &[&str], optional: &[&str]) -> Result<(), String> {
        if let Some(name) = required.iter().find(|name| self.get(name).is_none()) {
            return Err(format!("needs the input `{name}`"));
        }
        let is_known = |name: &str| required.contains(&name) || optional.contains(&name);
        match self.inputs.keys().find(|name| !is_known(name)) {
            Some(name) => Err(format!("does not take the input `{name}`")),
            None => Ok(()),
        }
    }

    /// As [`check_names`](Self::check_names), for an op that takes only tensors and overwrites none.
    pub(crate) fn check_tensors(&self, required: &[&str], optional: &[&str]) -> Result<(), String> {
        self.check_names(required, optional)?;
        if self.output == Output::InPlace {
            return Err("does not work in place".into());
        }
        match self.inputs.keys().find(|name| self.is_number(name)) {
            Some(name) => Err(format!("does not take `{name}` as a plain number")),
            None => Ok(()),
        }
    }
}

impl Index<&str> for Arguments {
    type Output = Array;

    fn index(&self, name: &str) -> &Array {
        self.get(name).unwrap_or_else(|| panic!("the case has no input `{name}`"))
    }
}

impl Input {
    pub fn array_mut(&mut self) -> &mut Array {
        Arc::make_mut(&mut self.array)
    }
}
