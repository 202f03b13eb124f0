//! Sums in the device's memory, which any thread may add to.

use super::{Scale, Term};
use twinops_device::{Global, kernels, thread};

/// A plane of `cells` words for each word of the scale, so that only the planes in use fill the cache.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ledger {
    pub words: Global<i64>,
    pub cells: u64,
    pub scale: Scale,
}

impl Ledger {
    #[inline]
    pub fn word(&self, cell: u64, word: u32) -> Global<i64> {
        self.words.add(u64::from(word) * self.cells + cell)
    }

    /// # Safety
    /// The cell must exist, and so must the word unless `amount` is 0.
    #[inline]
    pub unsafe fn add_to_word(&self, cell: u64, word: u32, amount: i64) {
        // SAFETY: the caller's contract, and no carry leaves the scale.
        self.scale
            .add(word, amount, |word, amount| unsafe { self.word(cell, word).fetch_add(amount) });
    }

    /// # Safety
    /// The cell must exist, and the term be on the ledger's scale.
    #[inline]
    pub unsafe fn add(&self, cell: u64, Term { digit, low, high }: Term) {
        // SAFETY: the caller's contract.
        unsafe {
            self.add_to_word(cell, digit, low);
            self.add_to_word(cell, digit + 1, high);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeArgs {
    pub sums: Ledger,
    pub more: Ledger,
}

/// # Safety
/// The ledgers must have the same cells and scale, and not overlap.
unsafe fn merge(MergeArgs { sums, more }: &MergeArgs) {
    let mut cell = u64::from(thread::index_1d());
    while cell < sums.cells {
        for word in 0..sums.scale.words() {
            // SAFETY: the caller's contract.
            unsafe { sums.add_to_word(cell, word, more.word(cell, word).load()) };
        }
        cell += u64::from(thread::num_threads_1d());
    }
}

kernels! {
    MergeArgs, threads = 256, resident = 4;
    ledger_merge = merge;
}
