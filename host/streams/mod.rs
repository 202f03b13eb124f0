//! Work beyond one call after another in one stream: graphs, and tensors on further streams.

mod graph;
mod lend;

pub use graph::Graph;
