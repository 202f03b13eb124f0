//! Contiguous rows of scores, as in `[N, C]`. A team of neighbouring lanes takes a row, in the
//! aligned vectors that lie within it.

use super::counter::{Counter, Matrix};
use super::{Score, UNROLL};
use crate::dtype::DType;
use crate::index::Indexer;
use crate::ops::confusion::argmax::Leader;
use crate::pack::{Pack, VECTOR_BYTES};
use crate::ranking::Ranking;
use core::array::from_fn;
use half::{bf16, f16};
use twinops_device::{Global, kernels, opaque, thread, warp};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongRowsArgs {
    pub origins: [Global<u8>; 2],
    pub rows: Indexer<2>,
    pub samples: u32,
    /// A team has `2^team_bits` lanes, up to a warp.
    pub team_bits: u32,
    /// Whether a row may start or end within a vector. It must then be two vectors long, and a team
    /// have a lane for each score of a vector.
    pub is_ragged: bool,
    pub totals: Matrix,
}

/// The leader among this lane's vectors of the row. The first stands in for any before it.
#[inline]
unsafe fn scan_vectors<T: Score>(row: Global<T>, classes: u32, member: u32, team: u32) -> Leader {
    let head = (row.address() as u32).wrapping_neg() % VECTOR_BYTES as u32 / T::SIZE;
    let mut last = ((classes - head) / T::PACK_LEN) as i32 - 1 - member as i32;
    let mut leader = Leader::NONE;
    loop {
        let vector = |k: usize| last - k as i32 * team as i32;
        let first_class = |k| head + vector(k).max(0) as u32 * T::PACK_LEN;
        // SAFETY: these vectors are aligned, and within the caller's row.
        let packs: [_; UNROLL] =
            from_fn(|k| unsafe { Pack::load(row.add(first_class(k)).cast(), VECTOR_BYTES, true) });
        // Repeats are scanned too. Behind a branch, a load would be put off until it is reached.
        (0..UNROLL).for_each(|k| {
            // Counted from the vector's start, each class is a constant.
            leader.class = leader.class.wrapping_sub(first_class(k));
            for nth in (0..T::PACK_LEN).rev() {
                leader.meet_earlier(T::in_pack(&packs[k], nth as usize), nth);
            }
            leader.class = leader.class.wrapping_add(first_class(k));
        });
        last = vector(UNROLL);
        if last < 0 {
            return leader;
        }
    }
}

/// The earliest class among the team's best leaders.
#[inline]
unsafe fn elect(leader: Leader, team_bits: u32) -> u32 {
    let across_team = |mut value: u32, pick: fn(u32, u32) -> u32| {
        let mut distance = 1 << team_bits >> 1;
        while distance > 0 {
            // SAFETY: the whole warp calls this, with one size of team.
            value = pick(value, unsafe { warp::shuffle_xor(value, distance) });
            distance = opaque(distance >> 1);
        }
        value
    };
    let rank = Ranking::<i32>::of(DType::F32).rank(leader.score.to_bits() as i32) as u32;
    let best = across_team(rank, |a, b| (a as i32).max(b as i32) as u32);
    across_team(if rank == best { leader.class } else { u32::MAX }, u32::min)
}

/// # Safety
/// As for [`Counter::begin`]. The arguments must describe tensors on the device.
unsafe fn long_rows<T: Score, const RENAMES: bool>(args: &LongRowsArgs) {
    let LongRowsArgs { samples, team_bits, totals: Matrix { classes, labels, .. }, .. } = *args;
    let (team, team_in_warp) = (1 << team_bits, warp::lane_id_1d() >> team_bits);
    let member = warp::lane_id_1d() & (team - 1);
    // SAFETY: the caller's contract. Teams past the end repeat the last row, so warps stay whole.
    unsafe {
        let mut counter = Counter::<RENAMES>::begin(&args.totals);
        let mut sample = thread::index_1d() >> team_bits;
        while sample - team_in_warp < samples {
            let offsets = args.rows.offsets(sample.min(samples - 1));
            let row = args.origins[0].byte_offset(offsets[0]).cast::<T>();
            let label = args.origins[1].byte_offset(offsets[1]).load_sized(labels.size);
            // A lane also takes one of the row's first scores and one of its last. They may lie
            // among its vectors, out of order, but the lane that has the argmax still ends with it.
            let ends = [0, classes.wrapping_sub(T::PACK_LEN)]
                .map(|first| first.wrapping_add(member % T::PACK_LEN));
            let end_scores =
                if args.is_ragged { ends.map(|end| row.add(end).load()) } else { [T::zeroed(); 2] };
            let mut leader = scan_vectors(row, classes, member, team);
            if args.is_ragged {
                let middle = leader;
                leader = Leader { score: end_scores[1].widen(), class: ends[1] };
                leader.meet_earlier(middle.score, middle.class);
                leader.meet_earlier(end_scores[0].widen(), ends[0]);
            }
            let column = elect(leader, team_bits);
            if member == 0 && sample < samples {
                let rows = [counter.row(label, None)];
                counter.add(rows, [column]);
            }
            sample += thread::num_threads_1d() >> team_bits;
        }
        counter.finish();
    }
}

kernels! {
    LongRowsArgs, threads = 1024, resident = 1;
    scores_long_rows_f16 = long_rows::<f16, false>;
    scores_long_rows_bf16 = long_rows::<bf16, false>;
    scores_long_rows_f32 = long_rows::<f32, false>;
    scores_renamed_long_rows_f16 = long_rows::<f16, true>;
    scores_renamed_long_rows_bf16 = long_rows::<bf16, true>;
    scores_renamed_long_rows_f32 = long_rows::<f32, true>;
}
