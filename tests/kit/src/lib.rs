//! The kit as another crate meets it. The tests are in `tests/`.

pub use kernels;

#[cfg(feature = "cuda")]
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
