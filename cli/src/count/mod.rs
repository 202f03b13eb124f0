//! The ops that count, over inputs of any size.

pub mod confusion;
mod faults;
pub mod histogram;
pub mod rules;
pub mod scores;
