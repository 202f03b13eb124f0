//! A call as the harness describes it, in the terms of `workloads.json` and
//! `pipelines.json`.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub op: Op,
    pub inputs: Vec<Operand>,
    pub output: Operand,
}

#[derive(Deserialize)]
#[serde(tag = "op", content = "params", rename_all = "snake_case")]
pub enum Op {
    Histogram { bins: usize, range: Option<(f64, f64)> },
    ConfusionMatrix { classes: usize },
    GatherNd { batch_dims: usize },
    Hamming { mode: HammingMode },
    Broadcast { function: String },
    ConfusionUpdate { classes: usize, batch: Option<usize> },
    ScoresUpdate { classes: usize, class_axis: usize },
    HistogramUpdate { bins: usize, range: (f64, f64) },
    HammingSearch { k: usize },
    PackBits {},
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HammingMode {
    Total,
    Rows,
    Pairs,
}

#[derive(Deserialize)]
pub struct Operand {
    pub dtype: String,
    pub shape: Vec<usize>,
    /// Without it the operand is new and holds zeros.
    pub memory: Option<Memory>,
}

/// Elements that the harness lends.
#[derive(Deserialize)]
pub struct Memory {
    pub address: usize,
    /// In elements.
    pub strides: Vec<isize>,
    /// Whether they are in the host's memory, whichever device the op runs on.
    pub host: bool,
}
