//! A map from ranges of addresses to what last happened there.

use std::collections::BTreeMap;
use std::ops::Range;

/// By start, each with its end. They are not empty and do not overlap.
pub struct Ranges<T>(BTreeMap<u64, (u64, T)>);

impl<T> Default for Ranges<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy> Ranges<T> {
    /// The entries that overlap `range`, whole, from the highest.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, T)> {
        let entries = self.0.range(..range.end).rev();
        let entries = entries.map(|(&start, &(end, value))| (start..end, value));
        entries.take_while(move |(entry, _)| !range.is_empty() && entry.end > range.start)
    }

    pub fn set(&mut self, range: Range<u64>, value: T) {
        let replaced: Vec<_> = self.overlapping(range.clone()).collect();
        for (old, value) in replaced {
            self.0.remove(&old.start);
            self.fill(old.start..range.start, value);
            self.fill(range.end..old.end, value);
        }
        self.fill(range, value);
    }

    fn fill(&mut self, gap: Range<u64>, value: T) {
        if !gap.is_empty() {
            self.0.insert(gap.start, (gap.end, value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_value_for_each_address() {
        let all = || (0..=5).flat_map(|start| (start..=5).map(move |end| start..end));
        for (first, second) in all().flat_map(|a| all().map(move |b| (a.clone(), b))) {
            for third in all() {
                let (mut ranges, mut model) = (Ranges::default(), [None; 5]);
                for (value, range) in [first.clone(), second.clone(), third].into_iter().enumerate()
                {
                    model[range.start as usize..range.end as usize].fill(Some(value));
                    ranges.set(range, value);
                }
                for (address, expected) in (0..).zip(model) {
                    let found: Vec<_> =
                        ranges.overlapping(address..address + 1).map(|(_, value)| value).collect();
                    assert_eq!(found, expected.as_slice());
                }
            }
        }
    }
}
