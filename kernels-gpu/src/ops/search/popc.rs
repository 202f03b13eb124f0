//! The filter for any card, and codes of any length and layout.

use super::Stage;
use crate::codes::tile;
use crate::index::Divisor;
use twinops_device::{kernels, thread};

/// The queries in a block's group.
pub const FEW_ROWS: usize = 4;
pub const MANY_ROWS: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PopcArgs {
    pub stage: Stage,
    pub groups: Divisor,
}

/// The blocks of a group share the sample, with a code for each thread at a time.
///
/// # Safety
/// The stage must be valid and have bounds, the grid have equally many blocks for each group of
/// `ROWS` queries, and a block have [`tile::shared_bytes`].
unsafe fn filter<const ROWS: usize>(PopcArgs { stage, groups }: &PopcArgs) {
    let Stage { codes, queries, sample, keys, .. } = stage;
    let (block, group) = groups.div_rem(thread::block_idx_x());
    let (blocks, threads) = (groups.div_rem(thread::grid_dim_x()).0, thread::block_dim_x());
    let first_query = group * ROWS as u32;
    let query = |i: u32| (first_query + i).min(queries.count as u32 - 1);
    let in_use = u32::MAX.unbounded_shl(queries.count as u32 - first_query) ^ u32::MAX;
    let mut first = u64::from(block * threads);
    // SAFETY: the caller's contract. Every thread takes each turn of the outer loop.
    unsafe {
        let reach = |i| keys.reach(stage.bound(query(i)).load(), sample.least_row(first));
        let reaches: [i32; ROWS] = core::array::from_fn(|i| reach(i as u32));
        while first < sample.len {
            let position = first + u64::from(thread::thread_idx_x());
            let row = sample.row(position.min(sample.len - 1));
            let distances = tile::distances::<ROWS>(queries, first_query, codes, codes.row(row));
            let is_near = |i: usize| u32::from(distances[i] as i32 <= reaches[i]);
            let mut near = (0..ROWS).fold(0, |near, i| near | is_near(i) << i) & in_use;
            while near != 0 && position < sample.len {
                let i = near.trailing_zeros();
                let pick = |found, j: usize| if j as u32 == i { distances[j] } else { found };
                let key = keys.of((0..ROWS).fold(0, pick), row);
                if key <= stage.bound(query(i)).load() {
                    stage.shortlist(query(i), stage.list_len(query(i)).fetch_add(1), key);
                }
                near &= near - 1;
            }
            first += u64::from(blocks * threads);
        }
    }
}

kernels! {
    PopcArgs, threads = 128, resident = 6;
    search_popc_few = filter::<FEW_ROWS>;
}

kernels! {
    PopcArgs, threads = 128, resident = 3;
    search_popc_many = filter::<MANY_ROWS>;
}
