//! The ops that count, over inputs of any size.

pub mod confusion;
pub mod histogram;
