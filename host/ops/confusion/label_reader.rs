//! Labels or predictions of any dtype as ints, on the CPU.

use crate::DType;
use crate::copy::reader::Reader;
use crate::cpu::vectorised;
use std::ops::Range;
use twinops_kernels::ops::confusion::classes::label_value;

#[derive(Clone)]
pub(super) struct LabelReader<'a> {
    pub elements: Reader<'a>,
    of_floats: Vec<i64>,
}

impl<'a> LabelReader<'a> {
    pub fn new(elements: Reader<'a>) -> Self {
        Self { elements, of_floats: Vec::new() }
    }

    /// The [`label_value`]s at `positions`.
    #[inline]
    pub fn values(&mut self, positions: Range<usize>) -> &[i64] {
        if !self.elements.dtype().is_float() {
            return self.elements.values(positions);
        }
        self.of_floats.resize(positions.len(), 0);
        let pairs = self.of_floats.iter_mut().zip(self.elements.values::<f64>(positions));
        vectorised(
            #[inline(always)]
            || {
                pairs
                    .for_each(|(int, float)| *int = label_value(DType::F64, float.to_bits()) as i64)
            },
        );
        &self.of_floats
    }
}
