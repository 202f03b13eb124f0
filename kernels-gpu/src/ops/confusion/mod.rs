//! Confusion matrix: [`samples`] reads labels, predictions and weights, and [`count`] adds them up.
//! [`scores`] does both where a prediction is the [`argmax`] of a sample's scores.

pub mod argmax;
pub mod bytes;
pub mod classes;
pub mod count;
mod diagonal;
pub mod fault;
pub mod renaming;
pub mod samples;
pub mod scores;
pub mod weighted;
