//! Elementwise binary ops over broadcast operands.

pub mod elementwise;
pub mod fault;
mod float;
pub mod formula;
mod gamma;
mod int;
pub mod mixed_signs;
pub mod operand;
mod real;
