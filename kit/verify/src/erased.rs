//! An [`Op`] behind `dyn`, so that the runner is compiled once. Its parameters are held as JSON, so
//! what runs is exactly what a saved case holds.

use crate::{Arguments, Array, Draw, Op, Tensors, Tolerance};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use twinops::{Result, Tensor, ViewMut};

/// The JSON of an op that takes no parameters.
pub(crate) const NO_PARAMS: &str = "{}";

pub(crate) trait ErasedOp: Send + Sync {
    fn name(&self) -> &str;
    fn results(&self) -> &'static [&'static str];
    fn settings(&self) -> &'static [&'static str];
    fn draw(&self, draw: &mut Draw) -> (String, Arguments);
    fn run(&self, params: &str, tensors: &Tensors) -> Result<Vec<Tensor>>;
    fn tolerance(&self, params: &str, arguments: &Arguments, expected: &Array) -> Tolerance;
    fn simpler(&self, params: &str, arguments: &Arguments) -> Vec<(String, Arguments)>;
    fn validate(&self, params: &str, arguments: &Arguments) -> Result<(), String>;
    fn output_shape(&self, params: &str, arguments: &Arguments) -> Option<Vec<usize>>;
    fn run_into(&self, params: &str, tensors: &Tensors, out: ViewMut<'_>) -> Result<Vec<Tensor>>;
}

impl<T: Op> ErasedOp for T {
    fn name(&self) -> &str {
        Op::name(self)
    }

    fn results(&self) -> &'static [&'static str] {
        T::RESULTS
    }

    fn settings(&self) -> &'static [&'static str] {
        T::SETTINGS
    }

    fn draw(&self, draw: &mut Draw) -> (String, Arguments) {
        let (params, arguments) = Op::draw(self, draw);
        (to_json(&params), arguments)
    }

    fn run(&self, params: &str, tensors: &Tensors) -> Result<Vec<Tensor>> {
        Op::run(self, &validated(params), tensors)
    }

    fn tolerance(&self, params: &str, arguments: &Arguments, expected: &Array) -> Tolerance {
        Op::tolerance(self, &validated(params), arguments, expected)
    }

    fn simpler(&self, params: &str, arguments: &Arguments) -> Vec<(String, Arguments)> {
        let mut cases = Vec::new();
        for (params, arguments) in Op::simpler(self, &validated(params), arguments) {
            cases.push((to_json(&params), arguments));
        }
        cases
    }

    fn validate(&self, params: &str, arguments: &Arguments) -> Result<(), String> {
        match from_json(params) {
            Ok(params) => Op::validate(self, &params, arguments),
            Err(error) => Err(refusal(params, &error)),
        }
    }

    fn output_shape(&self, params: &str, arguments: &Arguments) -> Option<Vec<usize>> {
        Op::output_shape(self, &validated(params), arguments)
    }

    fn run_into(&self, params: &str, tensors: &Tensors, out: ViewMut<'_>) -> Result<Vec<Tensor>> {
        Op::run_into(self, &validated(params), tensors, out)
    }
}

impl fmt::Debug for dyn ErasedOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn to_json(params: &impl Serialize) -> String {
    let json = serde_json::to_string(params).expect("an op's params must fit JSON");
    if json == "null" { NO_PARAMS.into() } else { json }
}

fn from_json<P: DeserializeOwned>(json: &str) -> serde_json::Result<P> {
    match serde_json::from_str(json) {
        Err(error) if is_empty_object(json) => serde_json::from_str("null").or(Err(error)),
        params => params,
    }
}

fn is_empty_object(json: &str) -> bool {
    json.chars().filter(|c| !c.is_whitespace()).eq(NO_PARAMS.chars())
}

fn validated<P: DeserializeOwned>(json: &str) -> P {
    from_json(json).expect("a call is validated when it is made")
}

fn refusal(params: &str, error: &serde_json::Error) -> String {
    let reason = error.to_string();
    // A column within the params would be taken for one of the line.
    let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
    format!("does not take the params {params}: {reason}")
}
