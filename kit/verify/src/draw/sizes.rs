//! Lengths and shapes.

use super::Draw;

pub(crate) const MOST_AXES: usize = 8;

impl Draw {
    /// A number in `least..=most` but at least 1, as likely in one octave as in another, and often on or beside a
    /// round one.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        let (least, most) = (least.clamp(1, most.max(1)), most.max(1));
        let octave = self.rng.u32(least.ilog2()..=most.ilog2());
        let any = self.rng.usize(least.max(1 << octave)..=most.min((2 << octave) - 1));
        let round = match self.rng.u32(..4) {
            0 => 1 << octave,
            1 => any >> octave.saturating_sub(3) << octave.saturating_sub(3),
            _ => return any,
        };
        (round + self.pick(&[0, 1, 1, 1, 2]) - 1).clamp(least, most)
    }

    /// As [`between`](Self::between) from 1, but the top six octaves, which cost the most, are rare.
    fn mostly_small(&mut self, most: usize) -> usize {
        // The larger the budget, the more its largest cases would crowd out all others.
        let rarity = if most > 1 << 18 { 80 } else { 5 };
        if self.one_in(rarity) { self.between(most / 64, most) } else { self.between(1, most / 64) }
    }

    /// The number of elements for a call to work on.
    pub fn size(&mut self) -> usize {
        self.mostly_small(self.most_elements)
    }

    /// The number of bins, or of cells in a matrix. Even a small input can have many.
    pub(crate) fn cells(&mut self) -> usize {
        self.mostly_small((8 * self.most_elements).min(1 << 21))
    }

    /// A number of axes: mostly 1 to 4, and now and then any from 0 to 8.
    pub fn rank(&mut self) -> usize {
        if self.one_in(8) {
            self.rng.usize(..=MOST_AXES)
        } else {
            self.pick(&[1, 1, 1, 2, 2, 3, 4])
        }
    }

    /// A shape of up to `size` elements, and once in a while of none.
    pub fn shape(&mut self, size: usize, rank: usize) -> Vec<usize> {
        let mut left = size.max(1);
        let axis = |others: usize| {
            // Otherwise the first few axes would leave nothing for the rest.
            let fair = (1 << (2 * left.ilog2() as usize / (others + 1)).min(40)).max(3);
            let len = if others == 0 { left } else { self.between(1, left.min(fair)) };
            left /= len;
            len
        };
        let mut shape: Vec<_> = (0..rank).rev().map(axis).collect();
        self.rng.shuffle(&mut shape);
        if rank > 0 && self.one_in(80) {
            shape[self.rng.usize(..rank)] = 0;
        }
        shape
    }

    /// A shape of any [`size`](Self::size) and [`rank`](Self::rank).
    pub fn any_shape(&mut self) -> Vec<usize> {
        let (size, rank) = (self.size(), self.rank());
        self.shape(size, rank)
    }

    /// A shape that broadcasts to `shape`.
    pub fn stretching_to(&mut self, shape: &[usize]) -> Vec<usize> {
        if self.rng.bool() {
            return shape.to_vec();
        }
        let dropped = if self.one_in(3) { self.rng.usize(..=shape.len()) } else { 0 };
        shape[dropped..].iter().map(|&len| if self.rng.bool() { 1 } else { len }).collect()
    }

    /// `shape`, but once in a while with an axis too long.
    pub(crate) fn rarely_wrong(&mut self, shape: &[usize]) -> Vec<usize> {
        let mut shape = shape.to_vec();
        if !shape.is_empty() && self.one_in(100) {
            let axis = self.rng.usize(..shape.len());
            shape[axis] += 1;
        }
        shape
    }
}
