//! The distances between corresponding rows.

use crate::codes::{distance, mask_past};
use crate::index::{Divisor, Indexer};
use crate::pack::Pack;
use core::array::from_fn;
use twinops_device::{Global, kernels, thread, warp};

/// The segments that a team works on at once.
pub const UNROLL: usize = 4;

/// Rows are read in units of 1 to 16 bytes, and cut into segments if they are few and long. A team
/// of neighbouring lanes takes a segment, and neighbouring teams take neighbouring segments.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowsArgs {
    /// The output, `x` and `y`.
    pub origins: [Global<u8>; 3],
    pub rows: Indexer<3>,
    /// From one unit of a row to the next, in `x` and `y`.
    pub unit_strides: [i64; 2],
    pub units_per_row: u32,
    /// The bytes that the last two units of a ragged row share.
    pub overlap: u32,
    pub units_per_segment: u32,
    /// With more than one, the output is added to and must start as zeros.
    pub segments_per_row: Divisor,
    pub segments: u32,
    /// A team has `2^team_bits` lanes, up to a warp.
    pub team_bits: u32,
}

/// `pack` with its first `bytes` zeroed.
#[inline]
fn without_first(bytes: u32, pack: Pack) -> Pack {
    Pack(from_fn(|word| pack.0[word] & mask_past(bytes, word as u32)))
}

/// `RAGGED` rows are contiguous, but of any alignment and any length from one unit up. Their last
/// unit ends with the row, and what it shares with the one before is not counted twice.
///
/// # Safety
/// The arguments must describe tensors on the device with units of `UNIT` bytes, which are aligned
/// unless `RAGGED`.
unsafe fn rows<const UNIT: usize, const RAGGED: bool>(args: &RowsArgs) {
    let team_size = 1 << args.team_bits;
    let (team, member) =
        (thread::thread_idx_x() >> args.team_bits, warp::lane_id_1d() & (team_size - 1));
    let teams = thread::block_dim_x() >> args.team_bits;
    let segment = |k: usize| (thread::block_idx_x() * UNROLL as u32 + k as u32) * teams + team;
    // Teams past the end repeat the last segment, as the shuffles need whole warps.
    let places: [_; UNROLL] = from_fn(|k| {
        let (row, part) = args.segments_per_row.div_rem(segment(k).min(args.segments - 1));
        (args.rows.offsets(row), part * args.units_per_segment)
    });
    let mut sums = [0; UNROLL];
    // SAFETY: the caller's contract. Units are checked against the row, and no lane leaves early.
    unsafe {
        let mut step = member;
        while step < args.units_per_segment {
            // Past the end of a row, its last unit is loaded and not counted.
            let unit = |k: usize| (places[k].1 + step).min(args.units_per_row - 1);
            let overlap =
                |k| if RAGGED && unit(k) == args.units_per_row - 1 { args.overlap } else { 0 };
            let units: [_; UNROLL] = from_fn(|k| {
                [0, 1].map(|side| {
                    let row = args.origins[side + 1].byte_offset(places[k].0[side + 1]);
                    let offset = unit(k) as i64 * args.unit_strides[side] - overlap(k) as i64;
                    Pack::load(row.byte_offset(offset), UNIT, !RAGGED)
                })
            });
            sums = from_fn(|k| {
                let [x, y] = units[k].map(|unit| without_first(overlap(k), unit));
                sums[k] + u32::from(places[k].1 + step < args.units_per_row) * distance(x, y)
            });
            step += team_size;
        }
        for bit in 0..args.team_bits {
            sums = sums.map(|sum| sum + warp::shuffle_xor(sum, 1 << bit));
        }
        for k in 0..UNROLL {
            let out = args.origins[0].byte_offset(places[k].0[0]).cast();
            match args.segments_per_row.get() {
                _ if member != 0 || segment(k) >= args.segments => {}
                1 => out.store(sums[k]),
                _ => out.atomic_add(sums[k]),
            }
        }
    }
}

kernels! {
    RowsArgs, threads = 256, resident = 3;
    hamming_rows_1 = rows::<1, false>;
    hamming_rows_2 = rows::<2, false>;
    hamming_rows_4 = rows::<4, false>;
    hamming_rows_8 = rows::<8, false>;
    hamming_rows_16 = rows::<16, false>;
}

kernels! {
    RowsArgs, threads = 256, resident = 2;
    hamming_rows_ragged = rows::<16, true>;
}
