//! A call of one op, with everything that could affect how it runs.

use crate::arguments::{Arguments, Form, Input, Output};
use crate::erased::ErasedOp;
use crate::placement::Placement;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub op: Arc<dyn ErasedOp>,
    /// As JSON.
    pub params: String,
    pub arguments: Arguments,
    /// Whether to call it within `defer_checks`.
    pub deferred: bool,
}

impl Call {
    /// The same call at its simplest: contiguous, aligned and checked at once.
    pub fn plain(&self) -> Self {
        let mut plain = Self { deferred: false, ..self.clone() };
        plain.placements().for_each(|placement| *placement = Placement::default());
        plain
    }

    /// The inputs that the op is given as tensors, in the order of their names.
    pub fn tensors(&self) -> impl Iterator<Item = (&str, &Input)> {
        let inputs = self.arguments.inputs.iter().map(|(name, input)| (name.as_str(), input));
        inputs.filter(|(name, input)| is_tensor(self.op.settings(), name, input))
    }

    pub fn tensors_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        let (settings, inputs) = (self.op.settings(), self.arguments.inputs.iter_mut());
        inputs.filter(move |(name, input)| is_tensor(settings, name, input)).map(|(_, input)| input)
    }

    /// Those of the inputs, then that of a given output.
    pub fn placements(&mut self) -> impl Iterator<Item = &mut Placement> {
        let output = match &mut self.arguments.output {
            Output::Into(_, placement) => Some(placement),
            _ => None,
        };
        self.arguments.inputs.values_mut().map(|input| &mut input.placement).chain(output)
    }

    /// `None` if the op takes no output.
    pub fn output_shape(&self) -> Option<Vec<usize>> {
        self.op.output_shape(&self.params, &self.arguments)
    }

    /// Whether the call can be made. The op may still refuse it.
    pub fn validate(&self) -> Result<(), String> {
        let name = self.op.name();
        self.op.validate(&self.params, &self.arguments).map_err(|why| format!("{name} {why}"))?;
        let starts_with_a_tensor =
            self.tensors().next().is_some_and(|(name, _)| self.first_input() == Some(name));
        match self.arguments.output {
            Output::New => Ok(()),
            _ if self.output_shape().is_none() => Err(format!("{name} takes no output")),
            Output::InPlace if !starts_with_a_tensor => {
                Err("a case that is in place overwrites its first input, a tensor".into())
            }
            _ => Ok(()),
        }
    }

    fn first_input(&self) -> Option<&str> {
        self.arguments.inputs.keys().next().map(String::as_str)
    }
}

fn is_tensor(settings: &[&str], name: &str, input: &Input) -> bool {
    input.form != Form::Number && !settings.contains(&name)
}
