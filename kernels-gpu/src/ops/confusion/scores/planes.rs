//! Scores whose samples lie side by side, as in `[N, C, H, W]`. A thread takes a vector of
//! neighbouring samples through every class.

use super::counter::{Counter, Matrix};
use super::{Score, UNROLL};
use crate::index::{Divisor, Indexer, advance};
use crate::ops::confusion::argmax::Leader;
use crate::pack::{Pack, VECTOR_BYTES, with_constant_size};
use core::array::from_fn;
use half::{bf16, f16};
use twinops_device::{Global, kernels, thread};

/// Runs of samples that are contiguous in both operands, of any alignment and at least a pack long.
/// A run's last pack ends with the run, and what it shares with the one before is not counted twice.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PlanesArgs {
    pub origins: [Global<u8>; 2],
    pub class_stride: i64,
    pub runs: Indexer<2>,
    pub packs_per_run: Divisor,
    pub run_len: u32,
    pub packs: u32,
    pub totals: Matrix,
}

/// [`Pack::load`], but unaligned elements of a word or more need no shifting together.
#[inline]
unsafe fn load_elements(from: Global<u8>, count: usize, size: usize, aligned: bool) -> Pack {
    // SAFETY: the caller's elements are readable, and as aligned as it says.
    unsafe {
        if aligned || size < 4 {
            return Pack::load(from, count * size, aligned);
        }
        Pack::of_elements(count, size, |i| from.add((i * size) as u32).load_sized(size as u32))
    }
}

/// How many of `pack_len` labels the first of two packs holds.
#[inline]
fn in_first_pack(pack_len: usize, size: usize) -> usize {
    pack_len.min(size_of::<Pack>() / size)
}

#[inline]
unsafe fn load_labels<const PACK_LEN: usize>(from: Global<u8>, size: usize) -> [Pack; 2] {
    let count = in_first_pack(PACK_LEN, size);
    let load = |aligned| {
        from_fn(|k| match k * count {
            // SAFETY: the caller's labels are readable, and their alignment is tested.
            at if at < PACK_LEN => unsafe {
                load_elements(from.add((at * size) as u32), count, size, aligned)
            },
            _ => Pack::default(),
        })
    };
    let alignment = VECTOR_BYTES.min(PACK_LEN * size) as u64;
    if from.address().is_multiple_of(alignment) { load(true) } else { load(false) }
}

/// # Safety
/// As for [`Counter::begin`]. The arguments must describe tensors on the device, in packs of `PACK_LEN`.
unsafe fn planes<T: Score, const PACK_LEN: usize, const RENAMES: bool>(args: &PlanesArgs) {
    let Matrix { classes, labels, .. } = args.totals;
    // SAFETY: the caller's contract. Every pack lies within its run, and every class exists.
    unsafe {
        let mut counter = Counter::<RENAMES>::begin(&args.totals);
        let mut pack = thread::index_1d();
        while pack < args.packs {
            let (run, in_run) = args.packs_per_run.div_rem(pack);
            let first = (in_run * T::PACK_LEN).min(args.run_len - T::PACK_LEN);
            let strides = [T::SIZE as i32, labels.size as i32];
            let offsets = advance(args.runs.offsets(run), strides, first);
            let [scores, at_labels] = from_fn(|k| args.origins[k].byte_offset(offsets[k]));
            let aligned =
                (scores.address() | args.class_stride as u64).is_multiple_of(VECTOR_BYTES as u64);
            // Class 0 is loaded again in place of those before it.
            let load_down_from = |class: u32| -> [Pack; UNROLL] {
                let plane = |k: usize| class.saturating_sub(k as u32) as i64 * args.class_stride;
                let load = |aligned| {
                    let size = size_of::<T>();
                    from_fn(|k| {
                        load_elements(scores.byte_offset(plane(k)), PACK_LEN, size, aligned)
                    })
                };
                if aligned { load(true) } else { load(false) }
            };

            // The labels and the first scores are in flight together.
            let label_packs =
                with_constant_size(labels.size, 8, |size| load_labels::<PACK_LEN>(at_labels, size));
            let mut class = classes - 1;
            let mut packs = load_down_from(class);
            let mut rows: [u32; PACK_LEN] = with_constant_size(labels.size, 8, |size| {
                let count = in_first_pack(PACK_LEN, size);
                let packs = label_packs.map(|pack| pack.pinned(count * size));
                from_fn(|i| counter.row(packs[i / count].element(i % count, size), Some(size)))
            });
            let repeated = in_run * T::PACK_LEN - first;
            if repeated > 0 {
                core::hint::cold_path();
                let nowhere = args.totals.side::<RENAMES>();
                rows = from_fn(|i| if (i as u32) < repeated { nowhere } else { rows[i] });
            }

            let mut leaders = [Leader::NONE; PACK_LEN];
            loop {
                (0..UNROLL).for_each(|k| {
                    if let Some(class) = class.checked_sub(k as u32) {
                        let pack = packs[k].pinned(VECTOR_BYTES);
                        (0..PACK_LEN)
                            .for_each(|i| leaders[i].meet_earlier(T::in_pack(&pack, i), class));
                    }
                });
                let Some(next) = class.checked_sub(UNROLL as u32) else { break };
                (class, packs) = (next, load_down_from(next));
            }
            counter.add(rows, leaders.map(|leader| leader.class));
            pack += thread::num_threads_1d();
        }
        counter.finish();
    }
}

kernels! {
    PlanesArgs, threads = 1024, resident = 1;
    scores_planes_f16 = planes::<f16, 8, false>;
    scores_planes_bf16 = planes::<bf16, 8, false>;
    scores_planes_f32 = planes::<f32, 4, false>;
    scores_renamed_planes_f16 = planes::<f16, 8, true>;
    scores_renamed_planes_bf16 = planes::<bf16, 8, true>;
    scores_renamed_planes_f32 = planes::<f32, 4, true>;
}
