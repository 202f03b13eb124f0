//! Each op's own tests. A module submits its [`Suite`](crate::suite::Suite).

mod astype;
mod bincount;
mod broadcast;
mod calibration;
mod classifier;
mod clipping;
mod confusion;
mod evaluation;
mod exact_sums;
mod gather;
mod hamming;
mod histogram;
mod many_sums;
mod pack_bits;
mod quantile;
mod reduce;
mod rescore;
mod ruled;
mod scatter;
mod search;
mod take;
