//! The functions that are made of several ops.

mod bin_rules;
pub mod bincount;
pub mod classifier;
pub mod histograms;
pub mod indexing;
mod operators;

pub use bin_rules::BinRule;
