//! Naming the first bad element. An op's own pass only notices that there is one; the ordered
//! search here runs only then.

use crate::checks::{Pending, judge};
use crate::layout::space::Space;
use crate::layout::{Shape, unravel};
use crate::{DType, Error, Result, Tensor, cpu};
use bytemuck::Zeroable;
use std::array::from_fn;
use std::sync::Arc;
use twinops_device::alarm::{Offence, Report};
use twinops_device::kernel::Kernel;
use twinops_kernels::fault::{FindArgs, Rule, Scan};
use twinops_runtime::{Gpu, Watch};

/// A rule that the elements of one tensor, or of two with one shape, must keep.
pub(crate) struct Check<R: 'static> {
    scan: Scan<R>,
    /// The op's kernel that searches by this rule, if that is needed.
    finder: Option<&'static Kernel<FindArgs<R>>>,
    explanation: Explanation,
}

/// The first element that breaks a rule.
pub(crate) struct Offender {
    pub operand: usize,
    pub position: Vec<usize>,
    pub dtype: DType,
    pub bits: u64,
}

/// Turns what a search found into the op's error. It outlives the tensors.
struct Explanation {
    op: &'static str,
    shapes: [Shape; 2],
    dtypes: [DType; 2],
    error: Box<dyn Fn(Offender) -> Error + Send + Sync>,
    otherwise: Option<Box<Otherwise>>,
}

/// The error if an alarm is raised though every element keeps the rule.
type Otherwise = dyn Fn(&Report) -> Error + Send + Sync;

/// Has `launch` queue kernels that raise the alarm if the rule is broken. Waits for the verdict,
/// unless checks are being deferred. Good data seldom needs `check` itself.
pub(crate) fn checked<R: Rule + Sync + 'static>(
    gpu: &Arc<Gpu>,
    check: impl FnOnce() -> Check<R>,
    launch: impl FnOnce(&Watch) -> twinops_runtime::Result<()>,
) -> Result<()> {
    let watch = gpu.watch()?;
    launch(&watch)?;
    judge(watch, |watch| check().pending(watch))
}

impl<R: Rule + Sync> Check<R> {
    /// A rule for one tensor takes it twice.
    pub fn new(
        op: &'static str,
        (rule, finder): (R, &'static Kernel<FindArgs<R>>),
        operands: [&Tensor; 2],
        error: impl Fn(Offender) -> Error + Send + Sync + 'static,
    ) -> Self {
        let (space, dtypes) =
            (Space::of(operands[0].shape(), operands.map(Some)), operands.map(Tensor::dtype));
        let axis = |axis: usize| space.axes.get(axis);
        let scan = Scan {
            rule,
            dtypes,
            origins: space.origins.map(|address| address as u64),
            len: space.len() as u64,
            lens: from_fn(|a| axis(a).map_or(1, |axis| axis.len as u64)),
            strides: from_fn(|a| axis(a).map_or([0; 2], |axis| axis.strides.map(|s| s as i64))),
        };
        let shapes = operands.map(|operand| operand.layout.shape.clone());
        let explanation =
            Explanation { op, shapes, dtypes, error: Box::new(error), otherwise: None };
        Self { scan, finder: Some(finder), explanation }
    }

    /// Gives positions in the shapes that the user passed, of which the operands are reshaped views.
    pub fn positions_in(mut self, shapes: [&Shape; 2]) -> Self {
        self.explanation.shapes = shapes.map(Shape::clone);
        self
    }

    /// No search is needed if the op's own kernels have reported the offence.
    pub fn searching_unless(self, is_reported: bool) -> Self {
        Self { finder: self.finder.filter(|_| !is_reported), ..self }
    }

    pub fn otherwise(mut self, error: impl Fn(&Report) -> Error + Send + Sync + 'static) -> Self {
        self.explanation.otherwise = Some(Box::new(error));
        self
    }

    /// Queues the search for the first offence, since the tensors may be gone by the time that the
    /// verdict is read. They must still be borrowed now.
    pub fn pending(self, watch: Watch) -> Result<Arc<Pending>> {
        self.finder.map_or(Ok(()), |finder| self.queue(finder, &watch))?;
        let explanation = self.explanation;
        Ok(Pending::new(watch, move |report| explanation.of_report(report)))
    }

    /// What a kernel needs to look at every element.
    pub fn search(&self, watch: &Watch) -> FindArgs<R> {
        FindArgs { scan: self.scan, alarm: watch.alarm }
    }

    /// Queues a kernel that looks at every element. The tensors must still be borrowed.
    pub fn queue(
        &self,
        kernel: &'static Kernel<FindArgs<R>>,
        watch: &Watch,
    ) -> twinops_runtime::Result<()> {
        let (gpu, args) = (watch.gpu(), self.search(watch));
        let shape = gpu.limits.resident(&kernel.entry, self.scan.len as usize, 0);
        // SAFETY: this is called only while an op borrows the tensors, and a watch is not silent.
        unsafe { gpu.launch(kernel, shape, &args) }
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
            range.find_map(|position| self.scan.examine(position as u64, load))
        };
        let offence = cpu::map_ranges(self.scan.len as usize, GRAIN, first_in, Option::or)?;
        Some(self.explanation.of_offence(offence))
    }

    /// The error behind a breach that a twin noticed.
    ///
    /// # Safety
    /// As for [`first_error_on_cpu`](Self::first_error_on_cpu).
    pub unsafe fn explain_on_cpu(&self) -> Error {
        // SAFETY: the caller's contract.
        let error = unsafe { self.first_error_on_cpu() };
        error.unwrap_or_else(|| self.explanation.of_report(&Report::zeroed()))
    }
}

impl Explanation {
    /// The error behind an alarm that a kernel raised.
    fn of_report(&self, report: &Report) -> Error {
        match (report.offence(), &self.otherwise) {
            (Some(offence), _) => self.of_offence(offence),
            (None, Some(error)) => error(report),
            (None, None) => Error::changed(self.op),
        }
    }

    fn of_offence(&self, Offence { position, operand, bits }: Offence) -> Error {
        let operand = operand as usize;
        let position = unravel(&self.shapes[operand], position as usize);
        (self.error)(Offender { operand, position, dtype: self.dtypes[operand], bits })
    }
}
