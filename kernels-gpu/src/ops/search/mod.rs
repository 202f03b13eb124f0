//! The nearest codes by Hamming distance.
//!
//! A search goes in stages, over ever larger samples of the codes and last over all of them. The
//! `k`-th nearest in one sample bounds the `k`-th nearest of all. So in the next stage a filter, on
//! [`tensor`] cores or by [`popc`], shortlists only the few codes within that bound, and [`select`]
//! finds the `k` nearest of those. Samples are spread evenly, so the codes' order does not matter.

pub mod popc;
pub mod select;
pub mod survey;
pub mod tensor;

use crate::codes::{CHUNK_BYTES, Codes, distance};
use core::array::from_fn;
use twinops_device::Global;

/// One row from each run of `2^stride_bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Sample {
    pub len: u64,
    pub stride_bits: u32,
}

impl Sample {
    /// The rows are placed by the golden ratio, which falls in step with no period of the data.
    #[inline]
    pub fn row(&self, position: u64) -> u64 {
        const GOLDEN: u32 = 0x9e37_79b9;
        let within = (position as u32).wrapping_mul(GOLDEN);
        self.least_row(position) + u64::from(within.unbounded_shr(32 - self.stride_bits.min(32)))
    }

    #[inline]
    fn least_row(&self, position: u64) -> u64 {
        position << self.stride_bits
    }
}

/// Makes a distance and a row one word, which sorts as the results do. Both fit, as a tensor has at
/// most 2^52 bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Keys {
    row_bits: u32,
}

impl Keys {
    pub fn for_rows(rows: usize) -> Self {
        Self { row_bits: rows.next_power_of_two().ilog2() }
    }

    #[inline]
    pub fn of(self, distance: u32, row: u64) -> u64 {
        u64::from(distance) << self.row_bits | row
    }

    #[inline]
    pub fn distance(self, key: u64) -> i32 {
        (key >> self.row_bits) as i32
    }

    #[inline]
    pub fn row(self, key: u64) -> u64 {
        key & !(u64::MAX << self.row_bits)
    }

    /// The greatest distance at which a row from `least_row` on can be within `bound`.
    #[inline]
    fn reach(self, bound: u64, least_row: u64) -> i32 {
        self.distance(bound) - i32::from(least_row > self.row(bound))
    }
}

/// A stage is valid if its codes and queries are on the device and of one length, its sample is of
/// the codes' rows and not empty, and it has [its scratch memory](Self::scratch_bytes).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stage {
    pub codes: Codes,
    pub queries: Codes,
    pub sample: Sample,
    pub keys: Keys,
    /// For each query: its bound, the length of its shortlist, and `capacity` keys of that.
    pub scratch: Global<u64>,
    pub capacity: u64,
}

impl Stage {
    pub fn scratch_bytes(queries: usize, capacity: usize) -> usize {
        queries * (2 + capacity) * size_of::<u64>()
    }

    /// A key that `k` codes are known not to exceed.
    #[inline]
    fn bound(&self, query: u32) -> Global<u64> {
        self.scratch.add(u64::from(query) * (2 + self.capacity))
    }

    /// It goes on counting when the list is full.
    #[inline]
    fn list_len(&self, query: u32) -> Global<u64> {
        self.bound(query).add(1u32)
    }

    #[inline]
    fn list(&self, query: u32) -> Global<u64> {
        self.bound(query).add(2u32)
    }

    /// The keys of these rows.
    ///
    /// # Safety
    /// The stage must be valid, and the query and the rows its own.
    #[inline]
    unsafe fn measure<const N: usize>(&self, query: u32, rows: [u64; N]) -> [u64; N] {
        let (Self { codes, queries, .. }, mut distances) = (self, [0; N]);
        for start in (0..codes.chunks()).map(|chunk| chunk * CHUNK_BYTES) {
            // SAFETY: the caller's contract.
            let (theirs, mine) = unsafe {
                let theirs = rows.map(|row| codes.chunk(codes.row(row), start));
                (theirs, queries.chunk(queries.row(query.into()), start))
            };
            distances = from_fn(|i| distances[i] + distance(mine, theirs[i]));
        }
        from_fn(|i| self.keys.of(distances[i], rows[i]))
    }

    /// # Safety
    /// The stage must be valid, the query one of its own, and the slot this thread's.
    #[inline]
    unsafe fn shortlist(&self, query: u32, slot: u64, key: u64) {
        if slot < self.capacity {
            // SAFETY: the caller's contract, and the slot is within the list.
            unsafe { self.list(query).add(slot).store(key) };
        }
    }
}
