//! Finding a binary op by its names and numbers.

use super::op::{BinaryOp, OpFamily};
use super::table::ROWS;
use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

impl BinaryOp {
    /// Every op, in the order of libnd4j's families and numbers.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        ROWS.iter().map(|row| row.op)
    }

    /// The op that libnd4j calls `name`, such as `"CopyPws"`.
    pub fn from_libnd4j_name(name: &str) -> Option<Self> {
        Self::all().find(|op| op.libnd4j_name() == name)
    }

    /// The op that has this number in one of libnd4j's families.
    pub fn from_number(family: OpFamily, number: u32) -> Option<Self> {
        Self::all().find(|op| (op.family(), op.number()) == (family, number))
    }

    /// The name in snake case, such as `"floor_divide"`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The name that libnd4j gives it.
    pub fn libnd4j_name(self) -> &'static str {
        self.row().libnd4j_name
    }

    /// The family that libnd4j puts it in.
    pub fn family(self) -> OpFamily {
        self.row().family
    }

    /// Its number within its [family](Self::family).
    pub fn number(self) -> u32 {
        self.row().number
    }
}

impl fmt::Display for BinaryOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MatchCondition { mode, eps } if *self != self.row().op => {
                f.pad(&format!("{}:{mode}:{eps:?}", self.name()))
            }
            _ => f.pad(self.name()),
        }
    }
}

impl FromStr for BinaryOp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |reason: String| Error::invalid("broadcast", format!("{text:?} {reason}"));
        let mut fields = text.splitn(3, ':');
        let name = fields.next().unwrap_or(text);
        match Self::all().find(|op| op.name() == name || op.libnd4j_name() == name) {
            Some(Self::MatchCondition { .. }) => {
                let mode = fields.next().map_or(Ok(0), str::parse);
                match (mode, fields.next().map_or(Ok(0.0), str::parse)) {
                    (Ok(mode), Ok(eps)) => Ok(Self::MatchCondition { mode, eps }),
                    _ => Err(refuse(format!("is not of the form {name}:MODE:EPS"))),
                }
            }
            Some(op) if name == text => Ok(op),
            _ => {
                let names = Self::all().map(Self::name).collect::<Vec<_>>().join(", ");
                Err(refuse(format!("is not an op; the ops are {names}")))
            }
        }
    }
}
