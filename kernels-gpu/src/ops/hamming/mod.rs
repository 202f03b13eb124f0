//! Hamming distance: in [`total`], between corresponding [`rows`], and between all [`pairs`] of rows.

pub mod dense;
pub mod pairs;
pub mod rows;
pub mod short;
pub mod total;
