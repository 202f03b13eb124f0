//! The nearest codes of one query, kept while the codes pass by in order.

/// A distance above an id, so that keys order as the results do. Both fit, as a tensor has at most
/// 2^46 elements of 64 bits.
#[derive(Clone, Copy)]
pub struct KeyFormat {
    id_bits: u32,
}

impl KeyFormat {
    /// Above every key.
    pub const NONE: u64 = u64::MAX;

    pub fn for_codes(count: usize) -> Self {
        Self { id_bits: count.next_power_of_two().ilog2() }
    }

    #[inline(always)]
    fn key(self, distance: u64, id: usize) -> u64 {
        distance << self.id_bits | id as u64
    }

    pub fn distance(self, key: u64) -> u64 {
        if key == Self::NONE { i32::MAX as u64 } else { key >> self.id_bits }
    }

    /// As the bits of an `i64`, in which `NONE` is -1.
    pub fn id(self, key: u64) -> u64 {
        if key == Self::NONE { key } else { key & !(u64::MAX << self.id_bits) }
    }
}

/// Candidates pile up unordered, and are cut back to `k` when there are twice as many. Each thus
/// costs a constant time, in whatever order the codes come.
pub struct Nearest {
    format: KeyFormat,
    k: usize,
    keys: Vec<u64>,
    bound: u64,
}

impl Nearest {
    /// `known` has the best `k` keys among some other codes, the worst of them last.
    pub fn beside(known: &[u64], format: KeyFormat) -> Self {
        let k = known.len();
        // Those codes may have higher ids, and then lose a tie.
        Self { format, k, keys: Vec::new(), bound: format.distance(known[k - 1]) + 1 }
    }

    /// The next code is a candidate only if its distance is less.
    #[inline(always)]
    pub fn bound(&self) -> u64 {
        self.bound
    }

    /// Takes a code with a higher id than all before it, and returns the new bound.
    #[inline(never)]
    pub fn admit(&mut self, distance: u64, id: usize) -> u64 {
        self.keys.push(self.format.key(distance, id));
        if self.keys.len() == 2 * self.k {
            self.cut_back();
        }
        self.bound
    }

    #[inline(never)]
    fn cut_back(&mut self) {
        let (_, &mut worst, _) = self.keys.select_nth_unstable(self.k - 1);
        self.keys.truncate(self.k);
        self.bound = self.format.distance(worst);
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
        let (format, mut known) = (KeyFormat::for_codes(20), [KeyFormat::NONE; 2]);
        for segment in [10..20, 0..10] {
            let mut nearest = Nearest::beside(&known, format);
            for id in segment {
                if 7 < nearest.bound() {
                    nearest.admit(7, id);
                }
            }
            nearest.merge_into(&mut known);
        }
        assert_eq!(known.map(|key| (format.distance(key), format.id(key))), [(7, 0), (7, 1)]);
    }
}
