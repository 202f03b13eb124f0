//! Exact sums: one at a time, in tables on the CPU, and in an accumulator.

mod running;
mod table;
mod window;

pub(crate) use running::RunningSums;
pub(crate) use table::PairTable;
pub(crate) use window::Window;

use crate::DType;
use twinops_kernels::exact::{Ledger, Pair, Scale, Spill};
use twinops_kernels::fold::{CollectArgs, Folding, ledger_collect};
use twinops_runtime::{Gpu, Result, global};

/// One sum of floats. The scale must be the same in every call.
#[derive(Clone)]
pub(crate) struct Sum {
    pair: Pair,
    spill: Option<Box<LongSpill>>,
}

type LongSpill = Spill<{ Scale::DOUBLE.words() as usize }>;

impl Sum {
    pub fn of(pair: Pair) -> Self {
        Self { pair, spill: None }
    }

    fn spill(spill: &mut Option<Box<LongSpill>>) -> &mut LongSpill {
        spill.get_or_insert_with(|| Box::new(Spill::none()))
    }

    #[inline]
    pub fn add(&mut self, scale: Scale, term: f64) {
        self.pair.add(term, |rest| Self::spill(&mut self.spill).add(scale, rest));
    }

    #[inline]
    pub fn add_pair(&mut self, scale: Scale, Pair { high, low }: Pair) {
        self.add(scale, high);
        if low != 0.0 {
            self.add(scale, low);
        }
    }

    fn add_spill(&mut self, scale: Scale, more: &LongSpill) {
        let spill = Self::spill(&mut self.spill);
        (0..scale.words()).for_each(|word| spill.add_to_word(scale, word, more.word(word)));
    }

    pub fn absorb(&mut self, scale: Scale, other: &Self) {
        self.add_pair(scale, other.pair);
        other.spill.iter().for_each(|more| self.add_spill(scale, more));
    }

    /// The bits of the nearest value of a float type.
    #[inline]
    pub fn round(self, scale: Scale, dtype: DType) -> u64 {
        match self.spill {
            Some(mut spill) => spill.round_with(self.pair, scale, dtype),
            None => self.pair.round(dtype),
        }
    }

    /// Calls `add` with amounts for the scale's words that together make the sum.
    fn for_each_amount(&self, scale: Scale, mut add: impl FnMut(u32, i64)) {
        for term in [self.pair.high, self.pair.low].map(|part| scale.term(part)) {
            add(term.digit, term.low);
            add(term.digit + 1, term.high);
        }
        if let Some(spill) = &self.spill {
            (0..scale.words()).for_each(|word| add(word, spill.word(word)));
        }
    }
}

/// Queues the results of a ledger's cells.
///
/// # Safety
/// The ledger must be the folding's, and the output have an element for each cell, and be writable.
pub(crate) unsafe fn collect(
    gpu: &Gpu,
    folding: Folding,
    ledger: Ledger,
    out: usize,
) -> Result<()> {
    let shape = gpu.limits.resident(&ledger_collect.entry, ledger.cells as usize, 0);
    // SAFETY: the caller's contract.
    unsafe {
        gpu.launch(&ledger_collect, shape, &CollectArgs { folding, ledger, out: global(out) })
    }
}
