//! The ops' kernels and scalar formulas. No op uses another's.

pub mod astype;
pub mod bincount;
pub mod broadcast;
pub mod calibration;
pub mod classifier;
pub mod confusion;
pub mod gather;
pub mod hamming;
pub mod histogram;
pub mod pack_bits;
pub mod quantile;
pub mod reduce;
pub mod rescore;
pub mod scatter;
pub mod search;
