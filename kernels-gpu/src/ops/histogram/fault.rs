//! Data that has no finite range.

use crate::dtype::{DType, float_value};
use crate::fault::{FindArgs, Rule, find};
use twinops_device::kernels;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Finite;

impl Rule for Finite {
    #[inline]
    fn offender(&self, _: u64, [dtype, _]: [DType; 2], [bits, _]: [u64; 2]) -> Option<u32> {
        (!float_value(dtype, bits).is_finite()).then_some(0)
    }
}

kernels! {
    FindArgs<Finite>, threads = 256, resident = 1;
    histogram_find_non_finite = find;
}
