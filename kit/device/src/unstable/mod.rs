//! What the attributes expand to, and what twinops' own kernels are built from. Anyone may use it,
//! but it may change in any release.

pub mod dtype;
pub mod elementwise;
pub mod index;
pub mod map;
pub mod number;
pub mod pack;
pub mod parameters;
pub mod scalar;
