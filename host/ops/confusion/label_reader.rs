//! Labels or predictions of any dtype as ints, on the CPU.

use super::renamer::HostRenaming;
use crate::DType;
use crate::copy::reader::Reader;
use crate::cpu::vectorised;
use std::ops::Range;
use twinops_kernels::ops::confusion::classes::label_value;

#[derive(Clone)]
pub(super) struct LabelReader<'a> {
    pub elements: Reader<'a>,
    renaming: Option<HostRenaming<'a>>,
    converted: Vec<i64>,
}

impl<'a> LabelReader<'a> {
    pub fn new(elements: Reader<'a>, renaming: Option<HostRenaming<'a>>) -> Self {
        Self { elements, renaming, converted: Vec::new() }
    }

    /// The [`label_value`]s at `positions`, renamed.
    #[inline]
    pub fn values(&mut self, positions: Range<usize>) -> &[i64] {
        if self.elements.dtype().is_float() {
            self.converted.resize(positions.len(), 0);
            let pairs = self.converted.iter_mut().zip(self.elements.values::<f64>(positions));
            vectorised(
                #[inline(always)]
                || {
                    pairs.for_each(|(int, float)| {
                        *int = label_value(DType::F64, float.to_bits()) as i64
                    })
                },
            );
            if let Some(renaming) = self.renaming {
                self.converted.iter_mut().for_each(|it| *it = renaming.apply(*it as u64) as i64);
            }
            return &self.converted;
        }
        let values = self.elements.values::<i64>(positions);
        let Some(renaming) = self.renaming else { return values };
        self.converted.clear();
        self.converted.extend(values.iter().map(|&value| renaming.apply(value as u64) as i64));
        &self.converted
    }
}
