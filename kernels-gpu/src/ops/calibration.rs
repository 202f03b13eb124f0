//! Counting elements by their own value, with no range. Wide ones are rounded to fewer bits first.

use crate::cast::cast;
use crate::dtype::{DType, float_value};
use crate::tally::located::{Inputs, Locator, TallyArgs, VisitArgs, tally};
use crate::tally::paged::paged;
use crate::tally::weights::Ones;
use twinops_device::kernels;

/// An element's code is its own bits if they are 16 or fewer, and else the top bits of an `f32`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rounding {
    pub dtype: DType,
    /// The bits that are rounded off the `f32`.
    pub dropped: u32,
}

impl Rounding {
    #[inline]
    pub fn codes(self) -> u32 {
        1 << if self.dtype.size() <= 2 { 8 * self.dtype.size() as u32 } else { 32 - self.dropped }
    }

    #[inline(always)]
    pub fn code(self, bits: u64) -> u32 {
        if self.dtype.size() <= 2 {
            return if self.dtype == DType::Bool { bits.min(1) } else { bits } as u32;
        }
        let (single, infinity) =
            (cast(self.dtype, DType::F32, bits) as u32, f32::INFINITY.to_bits());
        let (sign, magnitude) = (single & 1 << 31, single & !(1 << 31));
        // No number is rounded up to infinity, and a NaN's sign differs between devices.
        let rounded = (magnitude + (1 << self.dropped >> 1)).min(infinity - 1);
        (if magnitude < infinity { sign | rounded } else { infinity }) >> self.dropped
    }

    pub fn value(self, code: u32) -> f64 {
        match self.dtype.size() {
            ..=2 => float_value(self.dtype, code.into()),
            _ => float_value(DType::F32, (code << self.dropped).into()),
        }
    }
}

impl Locator for Rounding {
    const OPERANDS: usize = 1;
    const HAS_SLICES: bool = true;

    #[inline]
    fn size(&self, _: usize) -> u32 {
        self.dtype.size() as u32
    }

    #[inline]
    fn as_usual(&self) -> Option<Self> {
        (self.dtype == DType::F32).then_some(Self { dtype: DType::F32, ..*self })
    }

    #[inline]
    unsafe fn cells<const N: usize>(&self, inputs: &Inputs, _: &mut bool) -> [u64; N] {
        let codes = inputs
            .decode::<N, 8, _>(0, self.dtype, |dtype, bits| Self { dtype, ..*self }.code(bits));
        core::array::from_fn(|nth| (inputs.slice(nth) * self.codes() + codes[nth]).into())
    }
}

kernels! {
    TallyArgs<Rounding>, threads = 768, resident = 1;
    calibration_count = tally::<Rounding, Ones, 4>;
}

kernels! {
    VisitArgs<Rounding>, threads = 1024, resident = 1;
    calibration_count_paged = paged::<Rounding>;
}
