//! Int exponents that are negative.

use crate::dtype::{DType, extend_int};
use crate::fault::{FindArgs, Rule, find};
use twinops_device::kernels;

/// For a signed int dtype.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NotNegative;

impl Rule for NotNegative {
    #[inline]
    fn offender(&self, _: u64, [dtype, _]: [DType; 2], [bits, _]: [u64; 2]) -> Option<u32> {
        ((extend_int(dtype, bits) as i64) < 0).then_some(0)
    }
}

kernels! {
    FindArgs<NotNegative>, threads = 256, resident = 1;
    broadcast_find_negative = find;
}
