//! Scoring a shortlist by its vectors, and ranking it.
//!
//! A sum has one order on every device: element `j` goes to partial sum `j % 32`, and then each partial
//! sum takes in the one that is 16, 8, 4, 2 and 1 further on.

use crate::dtype::{DType, extend_int};
use crate::fault::{FindArgs, Rule, find};
use crate::number::Number;
use crate::pack::with_constant_dtype;
use crate::walk::for_each_item;
use core::array::from_fn;
use twinops_device::alarm::Alarm;
use twinops_device::warp::{self, WARP_SIZE};
use twinops_device::{Global, kernels, math, thread};

pub const PARTIAL_SUMS: usize = WARP_SIZE as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Formula {
    Dot,
    Cosine,
    L2,
}

impl Formula {
    /// The terms of the main sum, and for a cosine of the two squared lengths.
    #[inline(always)]
    pub fn terms(self, x: f32, y: f32) -> [f32; 3] {
        match self {
            Self::Dot => [x * y, 0.0, 0.0],
            Self::Cosine => [x * y, x * x, y * y],
            Self::L2 => [(x - y) * (x - y), 0.0, 0.0],
        }
    }

    /// It is never -0, and there is one NaN.
    #[inline]
    pub fn score(self, [sum, xx, yy]: [f32; 3]) -> f32 {
        let score = match self {
            Self::Cosine if xx == 0.0 || yy == 0.0 => 0.0,
            Self::Cosine => sum / (math::sqrt(xx) * math::sqrt(yy)),
            _ => sum,
        };
        f32::from_bits(if score.is_nan() { 0x7fc0_0000 } else { (score + 0.0).to_bits() })
    }

    /// The score of an id of -1.
    #[inline]
    pub fn worst(self) -> f32 {
        if self == Self::L2 { f32::INFINITY } else { f32::NEG_INFINITY }
    }

    /// The best is the least. NaN comes after every number, and an id of -1 after that.
    #[inline]
    pub fn rank(self, score: f32, id: i64) -> (u32, i64) {
        let bits = score.to_bits() ^ if self == Self::L2 { 0 } else { 1 << 31 };
        let rank = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        (
            if id < 0 {
                u32::MAX
            } else if score.is_nan() {
                u32::MAX - 1
            } else {
                rank
            },
            id,
        )
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matrix {
    pub first: Global<u8>,
    /// In bytes.
    pub strides: [i64; 2],
    pub dtype: DType,
}

impl Matrix {
    #[inline]
    unsafe fn bits(&self, row: i64, column: u32) -> u64 {
        let place =
            self.first.byte_offset(row * self.strides[0] + i64::from(column) * self.strides[1]);
        // SAFETY: the caller's element exists.
        unsafe { place.load_sized(self.dtype.size() as u32) }
    }

    #[inline]
    unsafe fn id(&self, row: u32, column: u32) -> i64 {
        // SAFETY: as above.
        extend_int(self.dtype, unsafe { self.bits(row.into(), column) }) as i64
    }

    #[inline]
    unsafe fn values<const N: usize>(&self, row: i64, columns: [u32; N]) -> [f32; N] {
        with_constant_dtype(self.dtype, |dtype| {
            let dtype = if takes(dtype) { dtype } else { DType::F32 };
            // SAFETY: as above.
            columns.map(|column| {
                // SAFETY: the caller's contract.
                f32::convert(dtype, unsafe { Self { dtype, ..*self }.bits(row, column) })
            })
        })
    }
}

/// Whether vectors may have this dtype.
#[inline]
pub const fn takes(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::F16 | DType::BF16 | DType::I8)
}

/// An id is a row of that many vectors, or -1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ids(pub u64);

impl Rule for Ids {
    #[inline]
    fn offender(&self, _: u64, [dtype, _]: [DType; 2], [bits, _]: [u64; 2]) -> Option<u32> {
        (extend_int(dtype, bits).wrapping_add(1) > self.0).then_some(0)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RescoreArgs {
    pub formula: Formula,
    pub vectors: Matrix,
    pub queries: Matrix,
    pub ids: Matrix,
    pub rule: Ids,
    pub dimensions: u32,
    /// The queries, and the ids of each. Their product is below 2^26.
    pub count: u32,
    pub listed: u32,
    pub k: u32,
    /// A score for each id.
    pub scores: Global<f32>,
    pub best_scores: Global<f32>,
    pub best_ids: Global<i64>,
    pub alarm: Alarm,
}

/// # Safety
/// The arguments must be as they say, with a warp for each id.
unsafe fn score(args @ &RescoreArgs { formula, dimensions, .. }: &RescoreArgs) {
    const UNROLL: usize = 4;
    let (pair, lane, listed) =
        (thread::index_1d() / WARP_SIZE, warp::lane_id_1d(), args.listed.max(1));
    if pair >= args.count * args.listed {
        return;
    }
    // SAFETY: the caller's contract. A warp's lanes have one id, which is checked before it is followed.
    unsafe {
        let (query, id) = (pair / listed, args.ids.id(pair / listed, pair % listed));
        let (is_row, mut sums, mut first) = ((id as u64) < args.rule.0, [0.0; 3], lane);
        while is_row && first < dimensions {
            let column = |k: usize| first + k as u32 * WARP_SIZE;
            let columns: [u32; UNROLL] = from_fn(|k| column(k).min(dimensions - 1));
            let (xs, ys) =
                (args.queries.values(query.into(), columns), args.vectors.values(id, columns));
            (0..UNROLL).for_each(|k| {
                if column(k) < dimensions {
                    let terms = formula.terms(xs[k], ys[k]);
                    sums = from_fn(|i| sums[i] + terms[i]);
                }
            });
            first += UNROLL as u32 * WARP_SIZE;
        }
        for gap in [16, 8, 4, 2, 1] {
            sums = sums.map(|sum| sum + f32::from_bits(warp::shuffle_xor(sum.to_bits(), gap)));
        }
        if lane == 0 {
            args.scores.add(pair).store(if is_row { formula.score(sums) } else { formula.worst() });
            if !is_row && id != -1 {
                args.alarm.raise();
            }
        }
    }
}

/// Each id finds its place by counting those that beat it, until they are `k`.
///
/// # Safety
/// [`score`] must have run, and each query have `k` results.
unsafe fn rank(args @ &RescoreArgs { formula, listed, k, .. }: &RescoreArgs) {
    // SAFETY: the caller's contract. Places are distinct, as equal ids keep their order.
    for_each_item(args.count, listed.max(k), |query, own| unsafe {
        let entry = |column: u32| match column < listed {
            true => (args.scores.add(query * listed + column).load(), args.ids.id(query, column)),
            false => (formula.worst(), -1),
        };
        let ((score, id), mut place, mut other) =
            (entry(own), if own < listed { 0 } else { own }, 0);
        while own < listed && other < listed && place < k {
            let (their_score, their_id) = entry(other);
            place += u32::from(
                (formula.rank(their_score, their_id), other) < (formula.rank(score, id), own),
            );
            other += 1;
        }
        if place < k {
            let place = u64::from(query) * u64::from(k) + u64::from(place);
            args.best_scores.add(place).store(score);
            args.best_ids.add(place).store(id);
        }
    });
}

kernels! {
    RescoreArgs, threads = 256, resident = 3;
    rescore_score = score;
    rescore_rank = rank;
}

kernels! {
    FindArgs<Ids>, threads = 256, resident = 1;
    rescore_find_bad_id = find;
}
