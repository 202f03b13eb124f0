//! A small search in one launch. A warp takes a query, and each lane keeps its nearest few in registers.

use super::results::Results;
use super::{NO_KEY, Stage};
use core::array::from_fn;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{kernels, thread};

/// The results that one pass over the codes finds.
pub const PER_PASS: usize = 4;
const UNROLL: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DirectArgs {
    pub stage: Stage,
    pub k: u32,
    pub results: Results,
}

/// # Safety
/// The stage must be valid, and its keys be below 2^31. There must be a warp for each query, and `k`
/// results.
unsafe fn direct(&DirectArgs { ref stage, k, results }: &DirectArgs) {
    const NONE: u32 = NO_KEY as u32;
    let (query, lane, rows) =
        (thread::index_1d() / WARP_SIZE, warp::lane_id_1d(), stage.codes.count as u32);
    let (mut done, mut floor) = (0, 0);
    while done < k && u64::from(query) < stage.queries.count {
        let (mut nearest, mut first) = ([NONE; PER_PASS], lane);
        // SAFETY: the caller's contract. A warp's lanes have one query, and take the same passes.
        unsafe {
            while first < rows {
                let row = |i: usize| first + i as u32 * WARP_SIZE;
                let keys: [u64; UNROLL] =
                    stage.measure(query, from_fn(|i| row(i).min(rows - 1).into()));
                (0..UNROLL).for_each(|i| {
                    let mut key = if row(i) < rows && keys[i] as u32 >= floor {
                        keys[i] as u32
                    } else {
                        NONE
                    };
                    (0..PER_PASS).for_each(|j| {
                        (nearest[j], key) = (nearest[j].min(key), nearest[j].max(key))
                    });
                });
                first += UNROLL as u32 * WARP_SIZE;
            }
            for place in done..k.min(done + PER_PASS as u32) {
                let best = warp::reduce(nearest[0], u32::min);
                if nearest[0] == best {
                    nearest = from_fn(|j| if j + 1 < PER_PASS { nearest[j + 1] } else { NONE });
                }
                if lane == 0 {
                    let key = (best != NONE).then_some(best.into());
                    results.write(
                        stage,
                        u64::from(query) * u64::from(k) + u64::from(place),
                        query,
                        key,
                    );
                }
                floor = best.saturating_add(1);
            }
        }
        done += PER_PASS as u32;
    }
}

kernels! {
    DirectArgs, threads = 128, resident = 4;
    search_direct = direct;
}
