//! One query's test of the codes that pass by, and where those that pass it go.

use super::nearest::Nearest;
use crate::Tensor;
use crate::cpu::load_sized;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use twinops_kernels::ops::search::measure::{Bits, Measure, Slope};
use twinops_kernels::ops::search::sink::{Forest, Packing};

pub enum Keep<'a> {
    Nearest(Nearest),
    Matches {
        packing: Packing,
        query: u32,
        words: Vec<u64>,
    },
    /// The parents are those of all codes, and `first_row` is the place of code 0 among them.
    Groups {
        parents: &'a [AtomicU64],
        query: usize,
        first_row: usize,
    },
}

pub struct Sieve<'a> {
    pub keep: Keep<'a>,
    measure: Measure,
    query_bits: u32,
    allowed: Option<&'a Tensor>,
    least_id: usize,
    /// A distance must be less.
    bound: u64,
    slope: Slope,
}

/// The mask is on the CPU, and has the row.
pub fn allows(mask: Option<&Tensor>, row: usize) -> bool {
    mask.is_none_or(|mask| {
        assert!(row < mask.len() && mask.device().is_cpu());
        // SAFETY: the mask is borrowed, and has one axis.
        unsafe {
            load_sized(mask.address.wrapping_add_signed(row as isize * mask.byte_stride(0)), 1) != 0
        }
    })
}

pub fn forest(parents: &[AtomicU64]) -> Forest<impl Fn(u64, u64) -> u64> {
    Forest(|row: u64, limit| match parents[row as usize].load(Relaxed) {
        parent if parent <= limit => parent,
        _ => parents[row as usize].fetch_min(limit, Relaxed),
    })
}

impl<'a> Sieve<'a> {
    /// `query` is its number and its bytes.
    pub fn new(
        request: &super::Request<'a>,
        (number, bytes): (usize, &[u8]),
        bound: u64,
        keep: Keep<'a>,
    ) -> Self {
        let is_tanimoto = request.measure == Measure::Tanimoto;
        let mut sieve = Self {
            keep,
            measure: request.measure,
            query_bits: if is_tanimoto {
                bytes.iter().map(|byte| byte.count_ones()).sum()
            } else {
                0
            },
            allowed: request.allowed,
            least_id: if request.is_triangular { number + 1 } else { 0 },
            bound: u64::MAX,
            slope: Slope::within(0),
        };
        sieve.lower_bound(if request.is_triangular && !allows(request.allowed, number) {
            0
        } else {
            bound
        });
        sieve
    }

    fn lower_bound(&mut self, bound: u64) {
        if std::mem::replace(&mut self.bound, bound) != bound && self.measure == Measure::Tanimoto {
            self.slope = Slope::within((bound as i64 - 1) as i32);
        }
    }

    /// If the nearest `k` of all codes are sought and nothing bounds them yet, `guess` may give a distance
    /// that `k` of the codes to come are within.
    #[inline(always)]
    pub fn start_within(&mut self, guess: impl FnOnce(usize) -> Option<u64>) {
        if let Keep::Nearest(nearest) = &mut self.keep
            && self.allowed.is_none()
            && self.least_id == 0
            && let Some(k) = nearest.lacks()
            && let Some(distance) = guess(k)
        {
            nearest.start_below(distance + 1);
            self.lower_bound(distance + 1);
        }
    }

    /// Whether any code below this id could still pass.
    pub fn wants_any_below(&self, id: usize) -> bool {
        self.bound > 0 && self.least_id < id
    }

    /// From a code's set bits to a number that its differing bits must be below, until the next `admit`.
    #[inline(always)]
    pub fn limit<const TANIMOTO: bool>(&self) -> impl Fn(u64) -> u64 + Copy + use<TANIMOTO> {
        let Self { bound, slope, query_bits, .. } = *self;
        move |set_bits| {
            if TANIMOTO {
                u64::from(slope.most_differing(set_bits as u32 + query_bits)) + 1
            } else {
                bound
            }
        }
    }

    /// Takes a code with a higher id than all before it.
    #[inline(never)]
    pub fn admit(&mut self, differing: u64, set_bits: u64, id: usize) {
        let distance = self
            .measure
            .distance(Bits { differing: differing as u32, set: set_bits as u32 + self.query_bits });
        if u64::from(distance) >= self.bound || id < self.least_id || !allows(self.allowed, id) {
            return;
        }
        match &mut self.keep {
            Keep::Nearest(nearest) => {
                let bound = nearest.admit(distance.into(), id);
                self.lower_bound(bound);
            }
            Keep::Matches { packing, query, words } => {
                words.push(packing.pack(*query, packing.keys.of(distance, id as u64)))
            }
            Keep::Groups { parents, query, first_row } => {
                forest(parents).join((*first_row + *query) as u64, (*first_row + id) as u64)
            }
        }
    }
}
