//! How the threads of a tally keep out of each other's way.

use super::{GRAIN, WAYS};

/// The most memory for all the threads' own tables.
const PRIVATE_BYTES: usize = 64 << 20;
/// The largest table with several ways. It stays in the second-level cache.
const INTERLEAVED_BYTES: usize = 128 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Plan {
    /// The calling thread adds to the output.
    Direct,
    /// Each thread adds to a table of its own, and those are added to the output.
    Private { threads: usize, ways: usize },
    /// The threads share the output.
    Striped { threads: usize },
}

impl Plan {
    pub fn new(samples: usize, cells: usize, sum_size: usize, threads: usize) -> Self {
        let threads = threads.min(samples / GRAIN).max(1);
        // A table has to be cleared and merged, which only enough samples repay.
        let repaid = samples / (2 * cells);
        let copies = threads.min(repaid).min(PRIVATE_BYTES / (cells * sum_size));
        if copies == threads
            && repaid >= threads * WAYS
            && cells * sum_size * WAYS <= INTERLEAVED_BYTES
        {
            Self::Private { threads, ways: WAYS }
        } else if copies >= threads.div_ceil(2).max(threads.min(2)) {
            // Sharing costs enough that half the threads do better with tables of their own.
            Self::Private { threads: copies, ways: 1 }
        } else if threads == 1 {
            Self::Direct
        } else {
            Self::Striped { threads }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Plan, WAYS};

    #[test]
    fn tables_are_copied_only_while_that_is_cheap() {
        let plan = |samples, cells| Plan::new(samples, cells, size_of::<u32>(), 16);
        assert_eq!(plan(4096, 1 << 20), Plan::Direct);
        assert_eq!(plan(4096, 100), Plan::Private { threads: 1, ways: WAYS });
        assert_eq!(plan(1 << 30, 256), Plan::Private { threads: 16, ways: WAYS });
        assert_eq!(plan(1 << 30, 1 << 20), Plan::Private { threads: 16, ways: 1 });
        assert_eq!(plan(1 << 22, 1 << 18), Plan::Private { threads: 8, ways: 1 });
        assert_eq!(plan(1 << 21, 1 << 20), Plan::Striped { threads: 16 });
        assert_eq!(plan(1 << 40, 1 << 29), Plan::Striped { threads: 16 });
    }
}
