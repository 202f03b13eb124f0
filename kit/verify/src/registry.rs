//! The ops that a run draws from, and that its files may name.

use crate::Op;
use crate::erased::ErasedOp;
use std::sync::{Arc, LazyLock};

pub(crate) struct Entry {
    pub op: Arc<dyn ErasedOp>,
    /// How often it is drawn. The shares of twinops' own ops add up to about 1,500.
    pub share: u32,
    /// Whether a NaN must keep its bits even where a file does not say so.
    pub always_exact_nans: bool,
}

impl Entry {
    pub fn new(op: impl Op, share: u32) -> Self {
        Self { op: Arc::new(op), share, always_exact_nans: false }
    }
}

/// What each module in `ops` submits to `inventory`, so that its `mod` line is all that lists it.
pub(crate) struct Entries(pub fn() -> Vec<Entry>);

inventory::collect!(Entries);

/// Sorted by name, since the order of submission is the linker's.
pub(crate) fn own_ops() -> &'static [Entry] {
    static SORTED: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let modules = inventory::iter::<Entries>.into_iter();
        let mut entries: Vec<_> = modules.flat_map(|Entries(list)| list()).collect();
        entries.sort_by(|a, b| a.op.name().cmp(b.op.name()));
        entries
    });
    &SORTED
}
