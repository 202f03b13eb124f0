//! How the twin cuts a search into tasks, each a batch of queries against a segment of the codes.

use super::scan::LANES;

/// The bytes of codes, counted once for each query, that make it worth waking a thread.
const GRAIN_BYTES: usize = 1 << 20;
/// Enough for threads that finish early to help the others.
const TASKS_PER_THREAD: usize = 8;
/// The codes that stay in the first-level cache while a batch passes by.
const TILE_BYTES: usize = 1 << 14;
/// The most memory for a batch's queries and candidates, unless one query needs more.
const BATCH_BYTES: usize = 1 << 21;
/// More would not make reading the codes any cheaper, and would push the tile out of its cache.
const LARGEST_BATCH: usize = 256;
/// Merging one neighbour into the results takes as long as reading this many bytes of codes.
const MERGE_BYTES: f64 = 256.0;
/// The codes in a segment for each neighbour, at least. A batch's merges take turns.
const SHORTEST_SEGMENT: usize = 16;
/// A batch of this many queries repays turning the codes into columns.
const FEWEST_FOR_COLUMNS: usize = 4;
/// Longer codes fill vectors by themselves.
const LONGEST_FOR_COLUMNS: usize = 2 * TILE_BYTES / LANES;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The queries in a batch.
    pub batch: usize,
    /// The codes in a segment.
    pub segment: usize,
    /// The codes in a tile.
    pub tile: usize,
    pub by_columns: bool,
    pub is_parallel: bool,
}

impl Plan {
    /// For `m` queries and `n` codes. Nothing may be zero. `threads` is not called for small work.
    pub fn new([m, n]: [usize; 2], code_bytes: usize, k: usize, threads: fn() -> usize) -> Self {
        let read_bytes = code_bytes.next_multiple_of(size_of::<u64>());
        let (read, merge) = ((n * read_bytes) as f64, (m * k) as f64 * MERGE_BYTES);
        let tasks = match (m as f64 * read + merge) as usize / GRAIN_BYTES {
            grains @ 2.. if threads() > 1 => grains.min(TASKS_PER_THREAD * threads()),
            _ => 1,
        };
        // Each batch reads all the codes, and each segment merges all the results. This many
        // batches make the sum least.
        let batches = ((tasks as f64 * merge / read).sqrt() as usize).clamp(1, tasks);
        let largest =
            (BATCH_BYTES / (code_bytes + 2 * k * size_of::<u64>())).clamp(1, LARGEST_BATCH);
        let batch = m.div_ceil(batches.max(m.div_ceil(largest)));
        let by_columns = batch >= FEWEST_FOR_COLUMNS && code_bytes <= LONGEST_FOR_COLUMNS;
        let tile =
            TILE_BYTES.div_ceil(read_bytes).next_multiple_of(if by_columns { LANES } else { 1 });
        let segment =
            n.div_ceil(tasks.div_ceil(m.div_ceil(batch))).max(n.min(SHORTEST_SEGMENT * k));
        Self { batch, segment, tile, by_columns, is_parallel: tasks > 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_work_leaves_the_pool_alone() {
        let plan = Plan::new([8, 1000], 32, 10, || panic!("the pool was asked for"));
        assert_eq!((plan.batch, plan.segment, plan.is_parallel), (8, 1000, false));
    }

    #[test]
    fn one_query_splits_the_codes_and_few_codes_split_the_queries() {
        let plan = Plan::new([1, 1 << 24], 32, 10, || 16);
        assert_eq!((plan.segment, plan.by_columns), (1 << 17, false));
        let plan = Plan::new([4096, 2000], 32, 100, || 16);
        assert_eq!((plan.batch, plan.segment, plan.by_columns), (32, 2000, true));
    }

    #[test]
    fn a_large_k_makes_small_batches() {
        assert_eq!(Plan::new([4096, 1 << 24], 32, 1 << 16, || 1).batch, 1);
    }
}
