//! The nearest codes of one query, kept while the codes pass by in order.

use twinops_kernels::ops::search::Keys;

/// Above every key. As an `i64` it is the id of a place that no code fills, -1.
pub const NONE: u64 = u64::MAX;

/// The distance of a key or of [`NONE`], and the bits of its id.
pub fn unpack(format: Keys, key: u64) -> (i32, u64) {
    if key == NONE { (i32::MAX, key) } else { (format.distance(key), format.row(key)) }
}

/// Candidates pile up unordered, and are cut back to `k` when there are twice as many. Each thus
/// costs a constant time, in whatever order the codes come.
pub struct Nearest {
    format: Keys,
    k: usize,
    keys: Vec<u64>,
    bound: u64,
}

impl Nearest {
    /// `known` has the best `k` keys among some other codes, the worst of them last.
    pub fn beside(known: &[u64], format: Keys) -> Self {
        let k = known.len();
        // Those codes may have higher ids, and then lose a tie.
        Self { format, k, keys: Vec::new(), bound: unpack(format, known[k - 1]).0 as u64 + 1 }
    }

    /// The next code is a candidate only if its distance is less.
    #[inline(always)]
    pub fn bound(&self) -> u64 {
        self.bound
    }

    /// `k`, while any code would be a candidate.
    pub fn lacks(&self) -> Option<usize> {
        (self.bound > i32::MAX as u64).then_some(self.k)
    }

    /// At least `k` of the codes to come must be nearer than this.
    pub fn start_below(&mut self, bound: u64) {
        self.bound = bound;
    }

    /// Takes a code with a higher id than all before it, and returns the new bound.
    #[inline]
    pub fn admit(&mut self, distance: u64, id: usize) -> u64 {
        self.keys.push(self.format.of(distance as u32, id as u64));
        if self.keys.len() == 2 * self.k {
            self.cut_back();
        }
        self.bound
    }

    #[inline(never)]
    fn cut_back(&mut self) {
        let (_, &mut worst, _) = self.keys.select_nth_unstable(self.k - 1);
        self.keys.truncate(self.k);
        self.bound = unpack(self.format, worst).0 as u64;
    }

    /// Leaves in `known` the best of its keys and these, the worst of them last.
    pub fn merge_into(mut self, known: &mut [u64]) {
        if !self.keys.is_empty() {
            self.keys.extend_from_slice(known);
            self.cut_back();
            known.copy_from_slice(&self.keys);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_that_runs_late_still_wins_its_ties() {
        let (format, mut known) = (Keys::for_rows(20), [NONE; 2]);
        for segment in [10..20, 0..10] {
            let mut nearest = Nearest::beside(&known, format);
            for id in segment {
                if 7 < nearest.bound() {
                    nearest.admit(7, id);
                }
            }
            nearest.merge_into(&mut known);
        }
        assert_eq!(known.map(|key| unpack(format, key)), [(7, 0), (7, 1)]);
    }
}
