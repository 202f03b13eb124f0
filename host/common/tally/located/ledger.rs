//! The scratch memory in which a GPU adds up weights, for as many cells at a time as fit.

use crate::common::exact::collect;
use crate::layout::indexing::threads_for;
use crate::layout::space::Space;
use crate::{DType, Tensor};
use std::ops::Range;
use std::sync::Arc;
use twinops_device::reduce;
use twinops_kernels::exact::{Ledger, Scale};
use twinops_kernels::fold::{Folding, Kind};
use twinops_kernels::keys::Extremes;
use twinops_kernels::pack::VECTOR_BYTES;
use twinops_kernels::tally::survey::{SurveyArgs, UNROLL, tally_survey};
use twinops_kernels::tally::weights::{Narrow, Weights, Wide};
use twinops_runtime::{Buffer, Error, Gpu, Limits, Result};

/// When memory is short, a ledger may take this many times the passes that it would otherwise.
const MOST_SHRINKING: usize = 256;
/// A weight adds less than 2^25 to the last digit that it reaches, so fewer than this cannot wrap that word.
const MOST_SURVEYED: usize = 1 << 37;

pub(super) struct ScratchLedger {
    memory: Buffer,
    dtype: DType,
    /// The words of the scale that have a plane. The weights add nothing to the others.
    words: Range<u32>,
    /// The cells in a pass.
    pub cells: usize,
}

impl ScratchLedger {
    /// If the cells do not fit with every word, it waits to see which words the weights need.
    pub fn new(gpu: &Arc<Gpu>, weights: &Tensor, cells: usize, bytes: usize) -> Result<Self> {
        let (dtype, cells) = (weights.dtype(), cells.min(Limits::LAUNCH_REACH));
        let (scale, fitting) = (Scale::of(dtype), |words| bytes / size_of::<i64>() / words);
        let surveys = cells > fitting(scale.words() as usize)
            && (1..MOST_SURVEYED).contains(&weights.len())
            && !gpu.is_capturing();
        let words = match scale {
            Scale::INT => 0..scale.digits,
            Scale::SINGLE if surveys => words_needed::<Narrow>(gpu, weights)?,
            _ if surveys => words_needed::<Wide>(gpu, weights)?,
            _ => 0..scale.words(),
        };
        let wanted = cells.min(fitting(words.len()));
        let mut cells = wanted;
        loop {
            match gpu.buffer(cells * words.len() * size_of::<i64>()) {
                Err(Error::OutOfMemory { .. }) if cells / 4 > wanted / MOST_SHRINKING => cells /= 4,
                result => return result.map(|memory| Self { memory, dtype, words, cells }),
            }
        }
    }

    /// Has `add` add the weights to a ledger of zeros, and rounds its sums into `out`.
    ///
    /// # Safety
    /// There must be at most [`cells`](Self::cells), and `out` be writable, with a `result` for each.
    pub unsafe fn pass(
        &self,
        gpu: &Gpu,
        cells: usize,
        add: impl FnOnce(Ledger) -> Result<()>,
        (out, result): (usize, DType),
    ) -> Result<()> {
        let Self { memory, dtype, words, .. } = self;
        let ledger = Ledger::new(memory.global(), cells, Scale::of(*dtype), words.clone());
        let folding = Folding { kind: Kind::Sum, dtype: *dtype, result };
        // SAFETY: the caller's contract, and the memory has a plane for each of the words.
        unsafe {
            gpu.fill_zero(memory.address(), words.len() * cells * size_of::<i64>())?;
            add(ledger)?;
            collect(gpu, folding, ledger, out)
        }
    }
}

/// From the least weight's first digit to the one that takes the greatest's carries. Waits for the device.
fn words_needed<W: Weights>(gpu: &Arc<Gpu>, weights: &Tensor) -> Result<Range<u32>> {
    let (dtype, scale) = (weights.dtype(), Scale::of(weights.dtype()));
    let (size, found) = (dtype.size(), gpu.zeroed_buffer(size_of::<Extremes>())?);
    let space = Space::of(weights.shape(), [Some(weights)]).in_memory_order();
    for piece in space.pieces(&gpu.limits).iter() {
        let walk = piece.walk([size], VECTOR_BYTES / size);
        let threads = threads_for(&walk, UNROLL);
        let shape = gpu.limits.resident(&tally_survey.entry, threads, reduce::SHARED_BYTES);
        let args = SurveyArgs { walk, size: size as u32, out: found.global() };
        // SAFETY: the walk is over the weights, which are floats, and the extremes are zeros.
        unsafe { gpu.launch(&tally_survey, shape, &args) }?;
    }
    // SAFETY: they were zeroed.
    let Extremes { inverted_min, max } = unsafe { gpu.read(found.global()) }?;
    let [first, last] =
        [max.min(!inverted_min), max].map(|bits| W::term(dtype, W::widen(dtype, bits)).digit);
    // Infinities and NaNs are counted in the words after the digits.
    Ok(first.min(scale.digits)..scale.words().min(last + W::DIGITS + 1))
}
