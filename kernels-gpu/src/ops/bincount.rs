//! Counting ints that are their own bins.

use crate::dtype::{DType, extend_int};
use crate::fault::{FindArgs, Rule, find, screen};
use crate::tally::located::{Inputs, Locator, NOWHERE, TallyArgs, tally};
use crate::tally::weights::{Narrow, Ones, Wide};
use twinops_device::kernels;

/// A value outside `0..bins` is a stray.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Values {
    pub dtype: DType,
    pub bins: u64,
}

impl Values {
    /// `value` is sign-extended.
    #[inline(always)]
    pub fn cell(&self, value: u64, stray: &mut bool) -> u64 {
        *stray |= value >= self.bins;
        if value < self.bins { value } else { NOWHERE }
    }
}

impl Locator for Values {
    const OPERANDS: usize = 1;

    #[inline]
    fn size(&self, _: usize) -> u32 {
        self.dtype.size() as u32
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        (self.dtype == DType::I32)
            .then_some(Self { dtype: DType::I32, bins: (self.bins as u32).into() })
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, stray: &mut bool) -> [u64; N] {
        // A stray's cell is past the ledger's last, so it is dropped as it is.
        let values = inputs.decode::<N, 8, _>(0, self.dtype, extend_int);
        (0..N).for_each(|nth| *stray |= values[nth] >= self.bins);
        values
    }
}

impl Rule for Values {
    #[inline]
    fn offender(&self, _: u64, _: [DType; 2], [bits, _]: [u64; 2]) -> Option<u32> {
        (extend_int(self.dtype, bits) >= self.bins).then_some(0)
    }
}

kernels! {
    TallyArgs<Values>, threads = 1024, resident = 1;
    bincount_ones = tally::<Values, Ones, 4>;
    bincount_narrow = tally::<Values, Narrow, 2>;
}

kernels! {
    TallyArgs<Values>, threads = 640, resident = 1;
    bincount_wide = tally::<Values, Wide, 2>;
}

kernels! {
    FindArgs<Values>, threads = 256, resident = 1;
    bincount_screen = screen;
    bincount_find_stray = find;
}
