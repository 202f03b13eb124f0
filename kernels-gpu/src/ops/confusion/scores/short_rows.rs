//! Short rows of scores with no gaps, as in `[N, C]`. A block copies a tile of rows and their labels
//! to shared memory in vectors, and a thread scans each row while the next tile is in flight.

use super::counter::{Counter, Labels, Matrix};
use super::{Score, UNROLL};
use crate::ops::confusion::argmax::Leader;
use crate::pack::{Pack, VECTOR_BYTES, with_constant_size};
use core::array::from_fn;
use half::{bf16, f16};
use twinops_device::{Global, Shared, kernels, opaque, thread};

/// The last tile ends with the samples, and what it shares with the one before is not counted twice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShortRowsArgs {
    pub origins: [Global<u8>; 2],
    pub samples: u32,
    /// A multiple of [`VECTOR_BYTES`], so that a tile is whole vectors, and at most `samples`.
    pub tile_rows: u32,
    /// Where the tile is in shared memory: at a whole vector, after the counters.
    pub tile_offset: u32,
    pub totals: Matrix,
}

/// The argmax of each row, read `GROUP` classes at a time.
#[inline]
unsafe fn argmax<T: Score, const ROWS: usize, const GROUP: usize>(
    rows: [Shared<T>; ROWS],
    classes: u32,
) -> [u32; ROWS] {
    // SAFETY: the caller's rows have been written, and have that many scores.
    let scores = |class: u32| rows.map(|row| unsafe { row.add(class).load() }.widen());
    let mut left = classes - 1;
    let mut leaders = scores(left).map(|score| Leader { score, class: left });
    let mut meet = |scores: [f32; ROWS], class| {
        (0..ROWS).for_each(|row| leaders[row].meet_earlier(scores[row], class));
    };
    while left >= GROUP as u32 {
        left = opaque(left - GROUP as u32);
        let group: [_; GROUP] = from_fn(|k| scores(left + k as u32));
        (0..GROUP).rev().for_each(|k| meet(group[k], left + k as u32));
    }
    (0..GROUP as u32 - 1).rev().for_each(|class| {
        if class < left {
            meet(scores(class), class);
        }
    });
    leaders.map(|leader| leader.class)
}

#[inline]
unsafe fn read_label(labels: Shared<u8>, sample: u32, size: usize) -> u64 {
    // SAFETY: the caller's label has been written, and is of that size.
    unsafe {
        match size {
            1 => labels.add(sample).load().into(),
            2 => labels.cast::<u16>().add(sample).load().into(),
            4 => labels.cast::<u32>().add(sample).load().into(),
            _ => labels.cast::<u64>().add(sample).load(),
        }
    }
}

/// Counts the tile's rows after the first `repeated`. A thread takes `ROWS` at a time.
#[inline]
unsafe fn count_tile<T: Score, const ROWS: usize, const GROUP: usize, const RENAMES: bool>(
    args: &ShortRowsArgs,
    counter: &mut Counter<RENAMES>,
    repeated: u32,
) {
    let Matrix { classes, labels: Labels { size, .. }, .. } = args.totals;
    let scores = Shared::<u8>::base().add(args.tile_offset).cast::<T>();
    let (labels, part) =
        (scores.add(args.tile_rows * classes).cast(), args.tile_rows / ROWS as u32);
    for first in thread::block_stride(part) {
        let samples: [_; ROWS] = from_fn(|k| first + k as u32 * part);
        // SAFETY: the caller's tile has been written, and has these samples.
        unsafe {
            let rows = with_constant_size(size, 8, |size| {
                samples.map(|sample| counter.row(read_label(labels, sample, size), Some(size)))
            });
            let nowhere = args.totals.side::<RENAMES>();
            let rows = from_fn(|k| if samples[k] < repeated { nowhere } else { rows[k] });
            let scores = samples.map(|sample| scores.add(sample * classes));
            counter.add(rows, argmax::<T, ROWS, GROUP>(scores, classes));
        }
    }
}

/// # Safety
/// As for [`Counter::begin`], with shared memory for the tile too. The tensors must be contiguous.
/// A block needs a thread for every [`UNROLL`] vectors of a tile, and the grid a tile for each block.
unsafe fn short_rows<T: Score, const RENAMES: bool>(args: &ShortRowsArgs) {
    let ShortRowsArgs { samples, tile_rows, totals: Matrix { classes, labels, .. }, .. } = *args;
    let sizes = [classes * T::SIZE, labels.size];
    let (score_bytes, tile_bytes) = (tile_rows * sizes[0], tile_rows * (sizes[0] + sizes[1]));
    let tile = Shared::<u8>::base().add(args.tile_offset);
    let place = |k: usize| {
        (thread::thread_idx_x() + k as u32 * thread::block_dim_x()) * VECTOR_BYTES as u32
    };
    let first_row = |start: u32| start.min(samples - tile_rows);
    // The last vector is loaded again in place of those past it.
    let load_tile = |start: u32| -> [Pack; UNROLL] {
        let [scores, labels] = from_fn(|k| args.origins[k].add(first_row(start) * sizes[k]));
        let vector = |k| {
            let at = place(k).min(tile_bytes - VECTOR_BYTES as u32);
            if at < score_bytes { scores } else { labels.byte_offset(-(score_bytes as i64)) }
                .add(at)
        };
        // SAFETY: the tile lies within the samples, and its alignment is tested.
        let load = |aligned| from_fn(|k| unsafe { Pack::load(vector(k), VECTOR_BYTES, aligned) });
        let aligned = (scores.address() | labels.address()).is_multiple_of(VECTOR_BYTES as u64);
        if aligned { load(true) } else { load(false) }
    };
    // SAFETY: the caller's contract. The whole block takes the same turns, and barriers part the
    // writing of a tile from the reading on either side.
    unsafe {
        let mut start = thread::block_idx_x() * tile_rows;
        let mut packs = load_tile(start);
        let mut counter = Counter::<RENAMES>::begin(&args.totals);
        while start < samples {
            (0..UNROLL).for_each(|k| {
                if place(k) < tile_bytes {
                    tile.add(place(k)).cast::<[u32; 4]>().store(from_fn(|word| packs[k].0[word]));
                }
            });
            thread::sync_threads();
            let repeated = start - first_row(start);
            start += thread::grid_dim_x() * tile_rows;
            if start < samples {
                packs = load_tile(start);
            }
            // Very short rows share the cost of a turn, while longer ones need all the threads.
            if tile_rows > thread::block_dim_x() {
                count_tile::<T, 4, 1, RENAMES>(args, &mut counter, repeated);
            } else {
                count_tile::<T, 1, 4, RENAMES>(args, &mut counter, repeated);
            }
            thread::sync_threads();
        }
        counter.finish();
    }
}

kernels! {
    ShortRowsArgs, threads = 1024, resident = 1;
    scores_short_rows_f16 = short_rows::<f16, false>;
    scores_short_rows_bf16 = short_rows::<bf16, false>;
    scores_short_rows_f32 = short_rows::<f32, false>;
}

kernels! {
    ShortRowsArgs, threads = 768, resident = 1;
    scores_renamed_short_rows_f16 = short_rows::<f16, true>;
    scores_renamed_short_rows_bf16 = short_rows::<bf16, true>;
    scores_renamed_short_rows_f32 = short_rows::<f32, true>;
}
