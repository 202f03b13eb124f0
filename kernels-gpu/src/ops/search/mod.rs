//! The nearest codes, or all within a bound, by a [`measure`].
//!
//! A search goes in stages, over ever larger samples of the codes and last over all of them. A sample
//! holds only a few of the `k` nearest codes, so one that ranks a little after those bounds them all.
//! In the next stage a filter, on [`tensor`] cores or by [`popc`], shortlists only the codes within that
//! bound, and [`select`] finds the nearest of those. Samples are spread evenly, so the codes' order does
//! not matter. If the bound turns out too tight, the last selection looks at every code instead.
//!
//! A search within a given bound is one filter, with another [`sink`].

pub mod direct;
pub mod groups;
pub mod measure;
pub mod popc;
pub mod results;
pub mod select;
pub mod sink;
pub mod survey;
pub mod tensor;

use crate::codes::{CHUNK_BYTES, Codes, distance};
use crate::pack::Pack;
use core::array::from_fn;
use measure::{Bits, Measure};
use sink::{Forest, Sink};
use twinops_device::{Global, opaque};

/// The key of a code that is not allowed, and a bound that keeps out only those.
pub const NO_KEY: u64 = u64::MAX;
pub const NO_BOUND: u64 = NO_KEY - 1;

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
    pub row_bits: u32,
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
        (bound >> self.row_bits).min(i32::MAX as u64) as i32
            - i32::from(least_row > self.row(bound))
    }
}

/// A stage is valid if its codes and queries are on the device and of one length, its sample is of
/// the codes' rows and not empty, and it has its mask and its sink's memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stage {
    pub codes: Codes,
    pub queries: Codes,
    pub sample: Sample,
    pub keys: Keys,
    pub measure: Measure,
    /// Null, or a byte for each code that says whether it is allowed.
    pub allowed: Global<u8>,
    pub allowed_stride: i64,
    /// Whether the queries are the first codes, and each is to meet only the later ones.
    pub is_triangular: bool,
    pub sink: Sink,
    /// With shortlists, for each query: its bound, the length of its list, and `capacity` keys of that.
    pub scratch: Global<u64>,
    pub capacity: u64,
    /// With any other sink, the bound of all queries.
    pub shared_bound: u64,
}

impl Stage {
    pub fn scratch_bytes(queries: usize, capacity: usize) -> usize {
        queries * (2 + capacity) * size_of::<u64>()
    }

    /// A key that the `k` nearest codes almost surely do not exceed.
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

    /// # Safety
    /// For this and the next four, the stage must be valid, and the query and the rows its own.
    #[inline]
    unsafe fn allows(&self, row: u64) -> bool {
        // SAFETY: the caller's contract.
        self.allowed.address() == 0
            || unsafe { self.allowed.byte_offset(row as i64 * self.allowed_stride).load() != 0 }
    }

    /// `None` for a query that is not allowed.
    #[inline]
    unsafe fn bound_of(&self, query: u32) -> Option<u64> {
        // SAFETY: the caller's contract.
        unsafe {
            match self.sink {
                Sink::Shortlists => Some(self.bound(query).load()),
                _ => {
                    (!self.is_triangular || self.allows(query.into())).then_some(self.shared_bound)
                }
            }
        }
    }

    #[inline]
    unsafe fn compare<const N: usize>(&self, query: u32, rows: [u64; N]) -> [Bits; N] {
        let (Self { codes, queries, .. }, mut counts) = (self, [Bits { differing: 0, set: 0 }; N]);
        let (mine, theirs) = (queries.row(query.into()), rows.map(|row| codes.row(row)));
        let mut add = |mine: Pack, theirs: [Pack; N]| {
            (0..N).for_each(|i| counts[i].differing += distance(mine, theirs[i]));
            if self.measure == Measure::Tanimoto {
                let set = |pack| distance(pack, Pack::default());
                (0..N).for_each(|i| counts[i].set += set(mine) + set(theirs[i]));
            }
        };
        let mut start = 0;
        // SAFETY: the caller's contract, and only bytes within the rows are read.
        unsafe {
            while codes.aligned && queries.aligned && start + CHUNK_BYTES <= codes.bytes {
                let chunk =
                    |row: Global<u8>| Pack::load(row.add(start), CHUNK_BYTES as usize, true);
                add(chunk(mine), theirs.map(chunk));
                start += opaque(CHUNK_BYTES);
            }
            // A word at a time, which keeps the kernels quick to load.
            while start < codes.bytes {
                let word = |of: &Codes, row| Pack::of_bits(of.word(row, start).into());
                add(word(queries, mine), theirs.map(|row| word(codes, row)));
                start += opaque(4);
            }
        }
        counts
    }

    /// The keys of these rows.
    #[inline]
    unsafe fn measure<const N: usize>(&self, query: u32, rows: [u64; N]) -> [u64; N] {
        // SAFETY: the caller's contract.
        let (counts, allowed) =
            unsafe { (self.compare(query, rows), rows.map(|row| self.allows(row))) };
        from_fn(|i| {
            if allowed[i] {
                self.keys.of(self.measure.distance(counts[i]), rows[i])
            } else {
                NO_KEY
            }
        })
    }

    /// Passes a pair to the sink if it is within its bound. Returns whether the search may end.
    #[inline]
    unsafe fn admit(&self, query: u32, key: u64) -> bool {
        let row = self.keys.row(key);
        // SAFETY: the caller's contract, and each slot is claimed once.
        unsafe {
            if self.bound_of(query).is_none_or(|bound| key > bound)
                || (self.is_triangular && row <= query.into())
            {
                return false;
            }
            match self.sink {
                Sink::Shortlists => self.shortlist(query, self.list_len(query).fetch_add(1), key),
                Sink::Matches { packing, list, count, capacity, most } => {
                    let slot = count.fetch_add(1);
                    if slot < capacity {
                        list.add(slot).store(packing.pack(query, key));
                    }
                    return slot >= most;
                }
                Sink::Groups { parents, first_row } => {
                    Forest(|row, limit| parents.add(row).fetch_min(limit))
                        .join(first_row + u64::from(query), first_row + row);
                }
            }
        }
        false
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
