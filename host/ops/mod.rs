//! The ops. Each is a folder: `mod.rs` checks the arguments, `cpu` is the twin, `plan.rs` chooses
//! the launches and `gpu` queues them. No op uses another's insides.

pub mod astype;
pub mod bincount;
pub mod broadcast;
pub mod calibration;
pub mod classifier;
pub mod confusion;
pub mod gather;
pub mod hamming;
pub mod histogram;
pub mod map;
pub mod pack_bits;
pub mod quantile;
pub mod reduce;
pub mod rescore;
pub mod scatter;
pub mod search;
