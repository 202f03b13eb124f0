//! How many classes come before each sample's own. A team of neighbouring lanes takes a row of scores.

use super::{Types, is_nan, key, slot};
use crate::dtype::DType;
use crate::pack::with_constant_dtype;
use core::array::from_fn;
use twinops_device::{Global, kernels, thread, warp};

pub const UNROLL: usize = 8;

/// Whether a class comes before the sample's own. As in an argmax, ties go to the lower class.
#[inline(always)]
pub fn is_ahead(
    dtype: DType,
    (class, score): (u32, u64),
    (own_class, own_score): (u32, u64),
) -> bool {
    let (score, own_score) = (key(dtype, score), key(dtype, own_score));
    (score > own_score) | ((score == own_score) & (class < own_class))
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RanksArgs {
    pub types: Types,
    pub scores: Global<u8>,
    pub labels: Global<u8>,
    /// In bytes: the scores' between samples and between classes, and the labels'.
    pub strides: [i64; 3],
    pub samples: u64,
    /// At most 2^23.
    pub classes: u32,
    /// A team has `2^team_bits` lanes, up to a warp.
    pub team_bits: u32,
    /// A sample with a NaN, or whose label is no class, gets the number of classes.
    pub ranks: Global<u32>,
}

/// # Safety
/// The arguments must describe tensors on the device.
unsafe fn ranks(args: &RanksArgs) {
    let RanksArgs { types, strides, samples, classes, team_bits, .. } = *args;
    let (member, team_in_warp) =
        (warp::lane_id_1d() & ((1 << team_bits) - 1), warp::lane_id_1d() >> team_bits);
    let mut sample = u64::from(thread::index_1d() >> team_bits);
    // SAFETY: the caller's contract. Teams past the end repeat the last row, so warps stay whole.
    unsafe {
        while sample - u64::from(team_in_warp) < samples {
            let row = sample.min(samples - 1) as i64;
            let label = slot(
                types.slots,
                args.labels.byte_offset(row * strides[2]).load_sized(types.size(1)),
            );
            let scores = args.scores.byte_offset(row * strides[0]);
            let mut rank = with_constant_dtype(types.scores, |dtype| {
                let score = |class: u32| {
                    scores
                        .byte_offset(i64::from(class.min(classes - 1)) * strides[1])
                        .load_sized(dtype.size() as u32)
                };
                let (own, mut first, mut rank, mut is_bad) =
                    ((label, score(label)), member, 0, label >= classes);
                while first < classes {
                    let class = |k: usize| first + ((k as u32) << team_bits);
                    let found: [u64; UNROLL] = from_fn(|k| score(class(k)));
                    (0..UNROLL).for_each(|k| {
                        is_bad |= is_nan(dtype, found[k]);
                        rank += u32::from(
                            (class(k) < classes) & is_ahead(dtype, (class(k), found[k]), own),
                        );
                    });
                    first = class(UNROLL);
                }
                if is_bad { classes } else { rank }
            });
            (0..team_bits).for_each(|bit| rank += warp::shuffle_xor(rank, 1 << bit));
            if member == 0 && sample < samples {
                args.ranks.add(sample).store(rank.min(classes));
            }
            sample += u64::from(thread::num_threads_1d() >> team_bits);
        }
    }
}

kernels! {
    RanksArgs, threads = 256, resident = 4;
    classifier_ranks = ranks;
}
