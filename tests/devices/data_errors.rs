//! For testing that an error that depends on the data names the first offence in row-major order.
//!
//! Each input is a transposed view that spans many blocks, and has a second offence that comes
//! first in memory.

use crate::support::{assert_works, tensor};
use std::fmt::Debug;
use twinops::{Device, Element, Error, Result, Tensor, defer_checks};

pub const TURN: &[usize] = &[1, 0];
pub const ROWS: usize = 3000;
pub const FIRST: [usize; 2] = [1234, 1];
pub const SECOND: [usize; 2] = [2345, 0];

/// A tensor whose transpose is `[ROWS, 2]`, with offences at `FIRST` and `SECOND`.
pub fn planted<T: Element>(device: &Device, [good, first, second]: [T; 3]) -> Result<Tensor> {
    let mut elements = vec![good; 2 * ROWS];
    for ([row, column], value) in [(FIRST, first), (SECOND, second)] {
        elements[column * ROWS + row] = value;
    }
    tensor(device, &elements, &[2, ROWS])
}

/// The op's error, which must be the same when deferred, and leave the device working.
pub fn error_of<T: Debug>(
    device: &Device,
    op: impl Fn() -> Result<T>,
) -> Result<Error, libtest_mimic::Failed> {
    let error = op().unwrap_err();
    assert_works(device)?;
    assert_eq!(defer_checks(&op).unwrap_err(), error);
    assert_works(device)?;
    Ok(error)
}
