//! Where the pairs that are within their bound go.

use super::Keys;
use twinops_device::Global;

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Sink {
    /// Each query's own shortlist.
    Shortlists,
    /// One list for all. `count` goes on past its capacity, but the search may end once it is past `most`.
    Matches { packing: Packing, list: Global<u64>, count: Global<u64>, capacity: u64, most: u64 },
    /// Their groups are joined. Both queries and codes are numbered from `first_row`.
    Groups { parents: Global<u64>, first_row: u64 },
}

/// Makes a query, a distance and a row one word, which sorts as the results do.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Packing {
    pub keys: Keys,
    pub distance_bits: u32,
    /// Whether a query's matches go by row alone.
    pub is_by_row: bool,
}

impl Packing {
    /// Those below the query.
    #[inline]
    pub fn key_bits(self) -> u32 {
        self.keys.row_bits + self.distance_bits
    }

    #[inline]
    pub fn pack(self, query: u32, key: u64) -> u64 {
        let by_row = self.keys.row(key) << self.distance_bits | self.keys.distance(key) as u64;
        u64::from(query).unbounded_shl(self.key_bits()) | if self.is_by_row { by_row } else { key }
    }

    #[inline]
    pub fn unpack(self, word: u64) -> (u32, u64) {
        let low = word & !u64::MAX.unbounded_shl(self.key_bits());
        let by_row = self
            .keys
            .of((low & !(u64::MAX << self.distance_bits)) as u32, low >> self.distance_bits);
        (word.unbounded_shr(self.key_bits()) as u32, if self.is_by_row { by_row } else { low })
    }

    /// How many of `len` sorted words belong to earlier queries.
    #[inline]
    pub fn count_before(self, query: u32, len: u64, word: impl Fn(u64) -> u64) -> u64 {
        let (mut low, mut high) = (0, len);
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if self.unpack(word(middle)).0 < query {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low
    }
}

/// Groups of rows as trees, in which a row's parent is never above it. Any threads may share them, as the
/// function, given a row and a limit, lowers that row's parent to it atomically and returns the old one.
pub struct Forest<F>(pub F);

impl<F: Fn(u64, u64) -> u64> Forest<F> {
    #[inline]
    fn parent(&self, row: u64) -> u64 {
        self.0(row, u64::MAX)
    }

    /// The lowest row of the group. Rows on the way are moved nearer to it.
    #[inline]
    pub fn root(&self, mut row: u64) -> u64 {
        let mut parent = self.parent(row);
        while parent != row {
            let next = self.parent(parent);
            self.0(row, next);
            (row, parent) = (parent, next);
        }
        row
    }

    #[inline]
    pub fn join(&self, mut a: u64, mut b: u64) {
        // Most pairs of a dense group end here, and leave its root alone.
        while self.parent(a) != self.parent(b) {
            let roots = (self.root(a), self.root(b));
            let (low, high) = (roots.0.min(roots.1), roots.0.max(roots.1));
            // If `high` has a parent by now, that one's group is still to be joined.
            match self.0(high, low) {
                old if old == high || low == high => return,
                old => (a, b) = (old, low),
            }
        }
    }
}
