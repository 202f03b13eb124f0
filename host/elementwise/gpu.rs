//! A job as kernel launches.

use super::plan::Planner;
use super::repeated_rows::RepeatedRows;
use super::{Job, Source};
use crate::DType;
use crate::layout::space::Space;
use std::sync::Arc;
use twinops_kernels::copy;
use twinops_kernels::elementwise::{Elements, Variant};
use twinops_runtime::{Error, Gpu, Result};

impl<const K: usize> Job<'_, K> {
    /// `variants` are the kernels that could run it, the best first. The last takes any layout.
    ///
    /// # Safety
    /// The output must be borrowed exclusively, and the kernels be for the job's dtypes.
    pub unsafe fn run_on_gpu<Args>(
        &self,
        gpu: &Arc<Gpu>,
        variants: [Variant<Args>; 2],
        args: impl Fn(Elements<K>) -> Args,
    ) -> Result<()> {
        let constants = self.operands.map(|operand| match operand {
            Source::Tensor(_) => None,
            Source::Constant(bits) => Some(bits),
        });
        let (limits, widest, dtypes) = (&gpu.limits, self.widest(), self.dtypes);
        let planner = Planner { limits, variants, args: &args, widest, dtypes, constants };
        // SAFETY: the caller's contract. Each space is over the job's tensors, or a filled scratch.
        let run = |space: &_| planner.for_each_launch(space, |launch| unsafe { launch.on(gpu) });

        let elements = self.elements();
        let Some(rows) = RepeatedRows::find(limits, &elements, dtypes, variants[0].pack_len) else {
            return run(&elements);
        };
        let scratch = match gpu.buffer(rows.scratch_bytes()) {
            Err(Error::OutOfMemory { .. }) => return run(&elements),
            scratch => scratch?,
        };
        // SAFETY: the scratch is ours, and has the bytes that the copy fills.
        unsafe { copy_bits(gpu, &rows.filling(scratch.address()), rows.element_size) }?;
        rows.parts(scratch.address()).iter().try_for_each(run)
    }
}

/// # Safety
/// The space must be over elements of `size` bytes, and operand 0 be borrowed exclusively.
unsafe fn copy_bits(gpu: &Gpu, space: &Space<2>, size: usize) -> Result<()> {
    let planner = Planner {
        limits: &gpu.limits,
        variants: copy::variants(size),
        args: &|elements| elements,
        widest: size,
        dtypes: [bits_of_size(size); 2],
        constants: [None; 2],
    };
    // SAFETY: the caller's contract.
    planner.for_each_launch(space, |launch| unsafe { launch.on(gpu) })
}

/// The dtype as which elements of `size` bytes are copied.
pub(crate) fn bits_of_size(size: usize) -> DType {
    [DType::U8, DType::U16, DType::U32, DType::U64][size.ilog2() as usize]
}
