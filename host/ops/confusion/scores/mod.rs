//! Counting a batch whose predictions are the argmax of its scores.

pub(super) mod cpu;
pub(super) mod gpu;
mod plan;
