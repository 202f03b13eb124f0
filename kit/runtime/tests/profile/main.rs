//! The profile, against figures worked out on paper.
#![allow(unsafe_op_in_unsafe_fn, reason = "the simulator checks every access of these kernels")]

mod costs;
mod requests;
mod rig;
mod scope;
mod transpose_kernels;
mod transposes;
