//! The filter for any card, and codes of any length and layout.

use super::Stage;
use super::measure::Slope;
use super::sink::Sink;
use crate::codes::tile;
use crate::index::Divisor;
use core::array::from_fn;
use twinops_device::{kernels, thread};

/// The queries in a block's group.
pub const FEW_ROWS: usize = 4;
pub const MANY_ROWS: usize = 16;
pub const TANIMOTO_ROWS: usize = 8;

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
unsafe fn filter<const ROWS: usize, const TANIMOTO: bool>(PopcArgs { stage, groups }: &PopcArgs) {
    let Stage { codes, queries, sample, keys, .. } = stage;
    let (block, group) = groups.div_rem(thread::block_idx_x());
    let (blocks, threads) = (groups.div_rem(thread::grid_dim_x()).0, thread::block_dim_x());
    let first_query = group * ROWS as u32;
    let query = |i: u32| (first_query + i).min(queries.count as u32 - 1);
    let in_use = u32::MAX.unbounded_shl(queries.count as u32 - first_query) ^ u32::MAX;
    let mut first = u64::from(block * threads);
    // SAFETY: the caller's contract. Every thread takes each turn of the outer loop, and is told alike
    // whether to end.
    unsafe {
        let reach = |i: u32| {
            let bound = stage.bound_of(query(i)).filter(|_| in_use >> i & 1 != 0);
            bound.map_or(-1, |bound| keys.reach(bound, sample.least_row(first)))
        };
        let reaches: [i32; ROWS] = from_fn(|i| reach(i as u32));
        let (mut slopes, mut query_bits) = ([Slope::within(0); ROWS], [0; ROWS]);
        if TANIMOTO {
            (slopes, query_bits) =
                (reaches.map(Slope::within), from_fn(|i| queries.set_bits(query(i as u32).into())));
        }
        let may_end = matches!(stage.sink, Sink::Matches { .. });
        while first < sample.len {
            let position = first + u64::from(thread::thread_idx_x());
            let row = sample.row(position.min(sample.len - 1));
            let differing = tile::distances::<ROWS>(queries, first_query, codes, codes.row(row));
            let own_bits = if TANIMOTO { codes.set_bits(row) } else { 0 };
            let is_near = |i: usize| match TANIMOTO {
                true => differing[i] <= slopes[i].most_differing(own_bits + query_bits[i]),
                false => differing[i] as i32 <= reaches[i],
            };
            let mut near = (0..ROWS).fold(0, |near, i| near | u32::from(is_near(i)) << i);
            if TANIMOTO {
                near &= in_use;
            }
            let mut ends = false;
            while near != 0 && position < sample.len {
                let query = query(near.trailing_zeros());
                ends |= stage.admit(query, stage.measure(query, [row])[0]);
                near &= near - 1;
            }
            if may_end && thread::sync_threads_or(ends.into()) != 0 {
                return;
            }
            first += u64::from(blocks * threads);
        }
    }
}

kernels! {
    PopcArgs, threads = 128, resident = 6;
    search_popc_few = filter::<FEW_ROWS, false>;
}

kernels! {
    PopcArgs, threads = 128, resident = 3;
    search_popc_many = filter::<MANY_ROWS, false>;
    search_popc_tanimoto = filter::<TANIMOTO_ROWS, true>;
}
