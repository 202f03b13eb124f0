//! Each check, against a deliberately faulty kernel and its correct counterpart.
#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "these kernels break their instructions' contracts on purpose, under the simulator"
)]

mod arrays;
mod bounds;
mod call_paths;
mod divergence;
mod fences;
mod host;
mod masks;
mod order;
mod panics;
mod race_model;
mod races;
mod rig;
mod unwritten;
