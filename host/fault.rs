//! Naming the first bad element. An op's own pass only notices that there is one; the ordered
//! search here runs only then.

use crate::space::Space;
use crate::tensor::layout::{Shape, unravel};
use crate::{Error, Tensor, cpu};
use bytemuck::Zeroable;
use std::array::from_fn;
use twinops_kernels::dtype::{float_value, int_value};
use twinops_kernels::fault::{Offence, Report, Rule, Search};

type Explain = dyn Fn(&Report) -> Error + Send + Sync;

/// A rule that the elements of one tensor, or of two with one shape, must keep.
pub(crate) struct Check {
    op: &'static str,
    shape: Shape,
    pub search: Search,
    /// For indices, the axis of the data that the first of a tuple indexes.
    first_axis: usize,
    /// For labels, the number of an accumulator's batch.
    batch: Option<u64>,
    /// The error if an alarm is raised though every element keeps the rule.
    otherwise: Option<Box<Explain>>,
}

impl Check {
    pub fn new(op: &'static str, rule: Rule, first: &Tensor, second: Option<&Tensor>) -> Self {
        let operands = [first, second.unwrap_or(first)];
        let space = Space::of(first.shape(), operands.map(Some));
        let axis = |axis: usize| space.axes.get(axis);
        let search = Search {
            rule,
            dtypes: operands.map(Tensor::dtype),
            origins: space.origins.map(|address| address as u64),
            len: space.len() as u64,
            lens: from_fn(|a| axis(a).map_or(1, |axis| axis.len as u64)),
            strides: from_fn(|a| axis(a).map_or([0; 2], |axis| axis.strides.map(|s| s as i64))),
        };
        let shape = first.layout.shape.clone();
        Self { op, shape, search, first_axis: 0, batch: None, otherwise: None }
    }

    pub fn starting_at_axis(self, first_axis: usize) -> Self {
        Self { first_axis, ..self }
    }

    pub fn in_batch(self, batch: u64) -> Self {
        Self { batch: Some(batch), ..self }
    }

    pub fn otherwise(self, error: impl Fn(&Report) -> Error + Send + Sync + 'static) -> Self {
        Self { otherwise: Some(Box::new(error)), ..self }
    }

    /// The error behind an alarm that a kernel raised.
    pub fn explain(&self, report: &Report) -> Error {
        match (report.offence(), &self.otherwise) {
            (Some(offence), _) => self.error(offence),
            (None, Some(error)) => error(report),
            (None, None) => Error::invalid(self.op, "the input changed while it was being read"),
        }
    }

    /// The error for the first element that breaks the rule.
    ///
    /// # Safety
    /// The tensors must be on the CPU and still borrowed.
    pub unsafe fn first_error_on_cpu(&self) -> Option<Error> {
        const GRAIN: usize = 1 << 16;
        // SAFETY: the search gives only addresses of the tensors' elements.
        let load = |address: u64, size: usize| unsafe { cpu::load_sized(address as usize, size) };
        let first_in = |mut range: std::ops::Range<usize>| {
            range.find_map(|position| self.search.examine(position as u64, load))
        };
        let offence = cpu::map_ranges(self.search.len as usize, GRAIN, first_in, Option::or)?;
        Some(self.error(offence))
    }

    /// The error behind a breach that a twin noticed.
    ///
    /// # Safety
    /// As for [`first_error_on_cpu`](Self::first_error_on_cpu).
    pub unsafe fn explain_on_cpu(&self) -> Error {
        // SAFETY: the caller's contract.
        unsafe { self.first_error_on_cpu() }.unwrap_or_else(|| self.explain(&Report::zeroed()))
    }

    fn error(&self, offence: Offence) -> Error {
        let (op, position) = (self.op, unravel(&self.shape, offence.position as usize));
        let dtype = self.search.dtypes[offence.operand as usize];
        let int = int_value(dtype, offence.bits);
        match self.search.rule {
            Rule::Finite => {
                let value = float_value(dtype, offence.bits);
                Error::NonFiniteRange { op, position: Some(position), value }
            }
            Rule::NotNegative => Error::NegativeExponent { op, position, exponent: int as i64 },
            Rule::Labels(classes) => {
                let input = ["labels", "predictions"][offence.operand as usize];
                Error::LabelOutOfRange {
                    op,
                    input,
                    batch: self.batch,
                    position,
                    label: int,
                    classes: classes.count as usize,
                }
            }
            Rule::Indices { lens, .. } => {
                let component = position.last().copied().unwrap_or(0);
                let (axis, len) = (self.first_axis + component, lens[component] as usize);
                Error::IndexOutOfBounds { op, position, index: int as i64, axis, len }
            }
        }
    }
}
