//! Ops written with the kit. `cargo test` checks them, and `cargo run --features cuda` times
//! them.

mod prefix_sum;
mod softmax;
mod stencil;
mod transpose;

pub use prefix_sum::prefix_sum;
pub use softmax::softmax;
pub use stencil::relax;
pub use transpose::{Route, transpose};

use twinops::{Error, Result, Tensor};

#[cfg(feature = "cuda")]
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// The columns of a matrix whose elements 31 bits can count.
fn columns(op: &'static str, x: &Tensor) -> Result<usize> {
    match *x.shape() {
        [_, columns] if (1..1 << 31).contains(&x.len()) => Ok(columns),
        ref shape => {
            Err(Error::invalid(op, format!("{shape:?} is not a matrix of 1 to 2^31 - 1 elements")))
        }
    }
}
