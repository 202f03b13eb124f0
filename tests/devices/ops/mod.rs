//! Each op's own tests. A module submits its [`Suite`](crate::suite::Suite).

mod broadcast;
mod calibration;
mod confusion;
mod evaluation;
mod gather;
mod hamming;
mod histogram;
mod pack_bits;
mod search;
