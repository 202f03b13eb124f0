//! Sums in the device's memory, which any thread may add to.

use super::{Scale, Term};
use core::ops::Range;
use twinops_device::{Global, kernels, thread};

/// A plane of `cells` words for each word of the scale, so that only the planes in use fill the cache.
/// It may lack the planes that its terms do not reach.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ledger {
    /// Where the plane of word 0 is, or would be.
    origin: Global<i64>,
    pub cells: u64,
    pub scale: Scale,
    first_word: u32,
    pub planes: u32,
}

impl Ledger {
    /// `memory` has a plane for each of the `words`.
    pub fn new(memory: Global<i64>, cells: usize, scale: Scale, words: Range<u32>) -> Self {
        let origin =
            memory.byte_offset(-((words.start as usize * cells * size_of::<i64>()) as i64));
        Self {
            origin,
            cells: cells as u64,
            scale,
            first_word: words.start,
            planes: words.len() as u32,
        }
    }

    /// The same sums with their first plane as word 0, for reading.
    #[inline]
    pub fn trimmed(&self) -> Self {
        let end = self.scale.digits.min(self.first_word + self.planes);
        let (origin, scale) =
            (self.word(0, self.first_word), self.scale.part(self.first_word, end));
        Self { origin, scale, first_word: 0, ..*self }
    }

    #[inline]
    pub fn has(&self, word: u32) -> bool {
        word.wrapping_sub(self.first_word) < self.planes
    }

    #[inline]
    pub fn word(&self, cell: u64, word: u32) -> Global<i64> {
        self.origin.add(u64::from(word) * self.cells + cell)
    }

    /// An amount for a word that it lacks is lost. That takes weights that changed during the call.
    ///
    /// # Safety
    /// The cell must exist.
    #[inline]
    pub unsafe fn add_to_word(&self, cell: u64, word: u32, amount: i64) {
        self.scale.add(word, amount, |word, amount| {
            // SAFETY: the caller's contract.
            if self.has(word) { unsafe { self.word(cell, word).fetch_add(amount) } } else { 0 }
        });
    }

    /// # Safety
    /// The cell must exist.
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
/// The ledgers must have the same cells and scale, and every word, and not overlap.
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
