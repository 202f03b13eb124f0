//! The fields of a line, as they are written.

use crate::placement::Placement;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use twinops::{BinaryOp, DType, OpFamily};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a case")]
pub(super) struct Line {
    pub name: String,
    #[serde(default)]
    pub source: String,
    pub op: String,
    #[serde(default)]
    pub params: Params,
    pub inputs: BTreeMap<String, InputField>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputField>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_place: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deferred: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<ExpectedField>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_edges: Option<EdgesField>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of parameters")]
pub(super) struct Params {
    #[serde(skip_serializing_if = "is_default")]
    pub bins: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub f16_as_f32: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub num_classes: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub out_of_range: Option<OutOfRange>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_label: Option<i128>,
    #[serde(skip_serializing_if = "is_default")]
    pub batch_dims: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub family: Option<Family>,
    #[serde(skip_serializing_if = "is_default")]
    pub number: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub eps: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum OutOfRange {
    Error,
    Ignore,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Family {
    Arith,
    Bool,
    Int,
}

impl Family {
    pub fn of(op: BinaryOp) -> Self {
        match op.family() {
            OpFamily::Bool => Self::Bool,
            OpFamily::Int => Self::Int,
            _ => Self::Arith,
        }
    }
}

// The three kinds of tensor spell out their fields, as serde cannot both flatten and deny unknowns.

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tensor")]
pub(super) struct InputField {
    pub dtype: DTypeName,
    pub shape: Vec<usize>,
    pub data: Hex,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    pub number: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tensor")]
pub(super) struct ExpectedField {
    pub dtype: DTypeName,
    pub shape: Vec<usize>,
    pub data: Hex,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ulps: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_zero_sign: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exact_nans: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_sum_order: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tensor")]
pub(super) struct EdgesField {
    pub dtype: DTypeName,
    pub shape: Vec<usize>,
    pub data: Hex,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an output")]
pub(super) struct OutputField {
    pub dtype: DTypeName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: Placement,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct DTypeName(pub DType);

impl TryFrom<String> for DTypeName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let dtype = DType::ALL.iter().find(|dtype| dtype.name() == name);
        dtype.copied().map(Self).ok_or_else(|| format!("{name:?} is not a dtype"))
    }
}

impl From<DTypeName> for String {
    fn from(DTypeName(dtype): DTypeName) -> Self {
        dtype.name().into()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hex(#[serde(with = "hex")] pub Vec<u8>);
