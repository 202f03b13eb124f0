//! Exact areas. The scores' keys are split into the positives' and the negatives', each list is sorted, and
//! every positive then finds its place in both.

use super::{Types, is_nan, key, slot};
use crate::pack::with_constant_dtype;
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, kernels, thread};

/// The scores that a thread splits at a time.
pub const UNROLL: usize = 16;
/// The neighbouring positives that a thread takes. Each but the first is found in a step or two.
pub const RUN: u32 = 16;

/// A key has the score's class above its own bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Keying {
    pub types: Types,
    pub classes: u32,
    /// Of a key: 4 or 8.
    pub size: u32,
}

impl Keying {
    #[inline(always)]
    pub fn score_bits(self) -> u32 {
        8 * self.types.size(0)
    }

    #[inline(always)]
    pub fn key(self, class: u32, score_key: u64) -> u64 {
        u64::from(class).unbounded_shl(self.score_bits()) | score_key
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SplitArgs {
    pub keying: Keying,
    /// Both are contiguous.
    pub scores: Global<u8>,
    pub slots: Global<u8>,
    /// From 1 to 2^31.
    pub len: u32,
    /// The positives fill it from the front, and the negatives from the back.
    pub keys: Global<u8>,
    /// Zero at first. It counts the positives in its low half, and the negatives in the other.
    pub filled: Global<u64>,
    /// Raised by a NaN, or a slot of no class.
    pub alarm: Alarm,
}

/// # Safety
/// The arguments must describe tensors on the device.
unsafe fn split(&SplitArgs { keying, scores, slots, len, keys, filled, alarm }: &SplitArgs) {
    const TURN: u32 = UNROLL as u32 * WARP_SIZE;
    let (lane, mut first, mut stray) =
        (warp::lane_id_1d(), thread::index_1d() / WARP_SIZE * TURN, false);
    // SAFETY: the caller's contract. A warp's lanes take the same turns, and claim places for their keys.
    unsafe {
        while first < len {
            let index = |k: usize| first + k as u32 * WARP_SIZE + lane;
            let load = |from: Global<u8>, size: usize, k| {
                from.add(u64::from(index(k).min(len - 1)) * size as u64).load_sized(size as u32)
            };
            let slots: [u32; UNROLL] = with_constant_dtype(keying.types.slots, |dtype| {
                from_fn(|k| slot(dtype, load(slots, dtype.size(), k)))
            });
            let found: [u64; UNROLL] = with_constant_dtype(keying.types.scores, |dtype| {
                from_fn(|k| {
                    let bits = load(scores, dtype.size(), k);
                    stray |= is_nan(dtype, bits) | (slots[k] / 2 >= keying.classes);
                    keying.key(slots[k] / 2, key(dtype, bits))
                })
            });
            let is_positive = |k: usize| index(k) < len && slots[k] % 2 == 1;
            let positives = warp::reduce(
                (0..UNROLL).map(|k| u32::from(is_positive(k))).sum(),
                u32::wrapping_add,
            );
            let counts = u64::from(TURN.min(len - first) - positives) << 32 | u64::from(positives);
            let claimed = if lane == 0 { filled.fetch_add(counts) } else { 0 };
            let [mut front, mut back] =
                [claimed, claimed >> 32].map(|half| warp::shuffle(half as u32, 0));
            (0..UNROLL).for_each(|k| {
                let lanes = warp::ballot(is_positive(k));
                let before = (lanes & ((1 << lane) - 1)).count_ones();
                if index(k) < len {
                    let place = if is_positive(k) {
                        front + before
                    } else {
                        len - 1 - (back + lane - before)
                    };
                    keys.add(u64::from(place) * u64::from(keying.size))
                        .store_sized(keying.size, found[k]);
                }
                (front, back) = (front + lanes.count_ones(), back + lanes.count_zeros());
            });
            first += thread::num_threads_1d() / WARP_SIZE * TURN;
        }
        if stray {
            alarm.raise();
        }
    }
}

/// Of a class: its positives; twice the pairs in which a positive is ahead, with ties as half; and the two
/// halves of the positives' precisions, in units of 2^-63.
pub type Sums = [u64; 4];

/// The sorted keys: the positives', and then the negatives'.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lists {
    pub keying: Keying,
    pub positives: u32,
    /// Each class has a score for every sample.
    pub samples: u32,
}

/// The first place from `start` on at which `is_before` fails, or else `end`. It is quick if that is near.
#[inline]
fn gallop(mut start: u32, mut end: u32, is_before: impl Fn(u32) -> bool) -> u32 {
    let mut step = 1;
    while start < end {
        let probe = start + step.min((end - start).div_ceil(2)) - 1;
        if is_before(probe) {
            (start, step) = (probe + 1, step.saturating_mul(4));
        } else {
            end = probe;
        }
    }
    start
}

impl Lists {
    /// Sums over the runs of [`RUN`] positives at `first`, `first + step` and so on, before `end`. The sums of
    /// each class but the last go to `emit`, and the last are returned.
    #[inline]
    pub fn sweep(
        self,
        [first, end, step]: [u32; 3],
        key: impl Fn(u32) -> u64,
        mut emit: impl FnMut(u32, Sums),
    ) -> (u32, Sums) {
        let Self { keying, positives, samples } = self;
        let class_of = |key: u64| key.unbounded_shr(keying.score_bits()) as u32;
        let (mut index, mut class, mut sums) = (first, 0, [0; 4]);
        let (mut own_end, mut others, mut not_above) = (0, 0..0, 0);
        // The last key, the place after it, and its terms.
        let (mut last, mut passed, mut wins, mut precision) = (0, 0, 0, 0);
        while index < end {
            let (own, is_new_class) = (key(index), index >= own_end);
            if is_new_class {
                emit(class, core::mem::take(&mut sums));
                class = class_of(own);
                (passed, own_end) = match keying.classes {
                    1 => (0, positives),
                    _ => (
                        gallop(own_end, index, |at| class_of(key(at)) < class),
                        gallop(index, positives, |at| class_of(key(at)) == class),
                    ),
                };
                others = positives + (class * samples - passed)
                    ..positives + ((class + 1) * samples - own_end);
                not_above = others.start;
            }
            if is_new_class || own != last {
                let ties = index - gallop(0, index - passed, |back| key(index - 1 - back) == own);
                let below = gallop(not_above, others.end, |at| key(at) < own);
                not_above = gallop(below, others.end, |at| key(at) == own);
                let (hits, false_alarms) = (own_end - ties, others.end - below);
                precision =
                    (f64::from(hits) / f64::from(hits + false_alarms) * (1u64 << 63) as f64) as u64;
                wins = (below - others.start) + (not_above - others.start);
            }
            let terms = [1, wins.into(), precision >> 32, precision & u64::from(u32::MAX)];
            (sums, last, passed) = (from_fn(|k| sums[k] + terms[k]), own, index + 1);
            index = if (passed - first).is_multiple_of(RUN) { passed - RUN + step } else { passed };
        }
        (class, sums)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct AreasArgs {
    pub lists: Lists,
    pub keys: Global<u8>,
    /// The positives that a warp takes: whole runs for each lane.
    pub share: u32,
    /// Zeros for each class.
    pub sums: Global<u64>,
}

/// # Safety
/// The keys must be those of the lists, and of `SIZE` bytes.
unsafe fn areas<const SIZE: u32>(&AreasArgs { lists, keys, share, sums }: &AreasArgs) {
    let (first, lane) = (thread::index_1d() / WARP_SIZE * share, warp::lane_id_1d());
    // SAFETY: the caller's contract. The lanes meet again after their sweeps.
    unsafe {
        let key = |index: u32| keys.add(u64::from(index) * u64::from(SIZE)).load_sized(SIZE);
        let emit = |class: u32, terms: Sums| {
            if terms[0] > 0 {
                (0..4).for_each(|k| sums.add(4 * class + k as u32).atomic_add(terms[k]));
            }
        };
        let (class, mut last) = lists.sweep(
            [first + lane * RUN, lists.positives.min(first + share), WARP_SIZE * RUN],
            key,
            emit,
        );
        if warp::warp_match_all(u32::MAX, class).is_some() {
            last = last.map(|sum| warp::reduce(sum, u64::wrapping_add) * u64::from(lane == 0));
        }
        emit(class, last);
    }
}

kernels! {
    SplitArgs, threads = 256, resident = 2;
    classifier_split = split;
}

kernels! {
    AreasArgs, threads = 256, resident = 4;
    classifier_areas_4 = areas::<4>;
    classifier_areas_8 = areas::<8>;
}
