//! The fields of a line, as they are written.

use crate::placement::Placement;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use twinops::DType;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The field for one of an op's results.
pub(super) fn expected_field(results: &[&str], index: usize) -> String {
    if index == 0 { "expected".into() } else { format!("expected_{}", results[index]) }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a case")]
pub(super) struct Line {
    pub name: String,
    #[serde(default)]
    pub source: String,
    pub op: String,
    pub params: Option<Box<RawValue>>,
    pub inputs: BTreeMap<String, InputField>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputField>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_place: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deferred: bool,
    /// Every other field. Each must be an [`ExpectedField`], under the name of one of the results.
    #[serde(flatten)]
    pub results: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

// The two kinds of tensor spell out their fields, as serde cannot both flatten and deny unknowns.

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
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_cpu: bool,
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
#[serde(deny_unknown_fields, expecting = "an output")]
pub(super) struct OutputField {
    pub dtype: DTypeName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: Placement,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct DTypeName(pub DType);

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
