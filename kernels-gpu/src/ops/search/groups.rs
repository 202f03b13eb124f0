//! Before and after the filter that joins near codes into groups.

use super::Stage;
use super::sink::Forest;
use twinops_device::{Global, kernels, thread};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct GroupArgs {
    /// Its codes and its queries are both every code.
    pub stage: Stage,
    pub parents: Global<u64>,
    /// A hash table of zeros, with more slots than there are codes. A slot holds one more than a row.
    pub slots: Global<u64>,
    pub slot_mask: u64,
    /// For each code, whether it stands for all that are equal to it.
    pub is_first: Global<u8>,
}

#[inline]
fn for_each_row(args: &GroupArgs, mut visit: impl FnMut(u64)) {
    let mut row = u64::from(thread::index_1d());
    while row < args.stage.codes.count {
        visit(row);
        row += u64::from(thread::num_threads_1d());
    }
}

/// Makes each code a group.
///
/// # Safety
/// The arguments must be as they say, and there be fewer than 2^32 codes.
unsafe fn start(args: &GroupArgs) {
    // SAFETY: the caller's contract.
    for_each_row(args, |row| unsafe { args.parents.add(row).store(row) });
}

/// Joins equal codes, so that the filter need look at only one of each.
///
/// # Safety
/// [`start`] must have run.
unsafe fn join_equal(args @ GroupArgs { stage, .. }: &GroupArgs) {
    // SAFETY: the caller's contract. The table is never full.
    for_each_row(args, |row| unsafe {
        let word = |index: u32| u64::from(stage.codes.word(stage.codes.row(row), 4 * index));
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let mut slot =
            mix((0..stage.codes.bytes.div_ceil(4)).map(word).fold(0, mix), 0).rotate_left(32);
        let equal = loop {
            match args.slots.add(slot & args.slot_mask).compare_exchange(0, row + 1) {
                Err(owner) if stage.compare(row as u32, [owner - 1])[0].differing != 0 => {
                    slot = slot.wrapping_add(1)
                }
                outcome => break outcome.err(),
            }
        };
        args.is_first.add(row).store(equal.is_none().into());
        if let Some(owner) = equal {
            Forest(|row, limit| args.parents.add(row).fetch_min(limit)).join(row, owner - 1);
        }
    });
}

/// Makes each code's parent the lowest row of its group.
///
/// # Safety
/// [`start`] must have run.
unsafe fn flatten(args: &GroupArgs) {
    // SAFETY: the caller's contract.
    let forest = Forest(|row, limit| unsafe { args.parents.add(row).fetch_min(limit) });
    for_each_row(args, |row| _ = forest.0(row, forest.root(row)));
}

kernels! {
    GroupArgs, threads = 256, resident = 3;
    search_groups_start = start;
    search_groups_join_equal = join_equal;
    search_groups_flatten = flatten;
}
