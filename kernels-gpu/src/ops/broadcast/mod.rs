//! Binary ops over broadcast operands: a [`formula`] for each, and the kernels that [`apply`] it.

pub mod apply;
pub mod fault;
pub mod formula;
