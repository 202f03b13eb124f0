//! From an element's position in a launch to its offset in each operand.
//!
//! Positions are 32-bit, as most byte offsets are: the host splits larger work into several launches.

pub const MAX_RANK: usize = 8;

/// Division by a constant, as a multiply and a shift.
///
/// With `s = 31 + ceil(log2 d)` and `m = ceil(2^s / d)`, `m` is below 2^32 and `m * d - 2^s` is below
/// `2^(s - 31)`. So for `n < 2^31`, `n * m / 2^s` exceeds `n / d` by less than `1 / d`.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// # Panics
    /// Unless `value` is from 1 to 2^31.
    pub fn new(value: usize) -> Self {
        assert!((1..=1 << 31).contains(&value), "cannot divide by {value} in 32 bits");
        let shift = value.next_power_of_two().ilog2();
        let multiplier = (1u64 << (31 + shift)).div_ceil(value as u64) as u32;
        Self { value: value as u32, multiplier, shift }
    }

    #[inline]
    pub fn get(self) -> u32 {
        self.value
    }

    /// The quotient and remainder of an `n` below 2^31.
    #[inline]
    pub fn div_rem(&self, n: u32) -> (u32, u32) {
        debug_assert!(n < 1 << 31);
        // Doubling `n` turns 31 bits of the shift into taking the product's upper word.
        let quotient = (((2 * n) as u64 * self.multiplier as u64) >> 32) as u32 >> self.shift;
        (quotient, n - quotient * self.value)
    }
}

/// A byte offset: `i32`, or `i64` for work that cannot be cut into pieces of 2 GB.
pub trait Offset: Copy {
    const ZERO: Self;

    /// As [`advance`].
    fn advance<const K: usize>(offsets: [Self; K], strides: [Self; K], count: u32) -> [Self; K];
}

impl Offset for i32 {
    const ZERO: Self = 0;

    #[inline(always)]
    fn advance<const K: usize>(offsets: [Self; K], strides: [Self; K], count: u32) -> [Self; K] {
        advance(offsets, strides, count)
    }
}

impl Offset for i64 {
    const ZERO: Self = 0;

    #[inline]
    fn advance<const K: usize>(offsets: [Self; K], strides: [Self; K], count: u32) -> [Self; K] {
        core::array::from_fn(|k| offsets[k] + strides[k] * i64::from(count))
    }
}

/// Up to [`MAX_RANK`] axes over `K` operands, innermost first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Indexer<const K: usize, O = i32> {
    /// The axes that need a division: all but the outermost.
    inner_rank: u32,
    lens: [Divisor; MAX_RANK - 1],
    strides: [[O; K]; MAX_RANK - 1],
    outer_strides: [O; K],
}

impl<const K: usize, O: Offset> Indexer<K, O> {
    /// From the length and byte strides of each axis.
    pub fn new(mut axes: impl DoubleEndedIterator<Item = (usize, [O; K])>) -> Self {
        let mut indexer = Self {
            inner_rank: 0,
            lens: [Divisor::new(1); MAX_RANK - 1],
            strides: [[O::ZERO; K]; MAX_RANK - 1],
            outer_strides: axes.next_back().map_or([O::ZERO; K], |(_, strides)| strides),
        };
        for (axis, (len, strides)) in axes.enumerate() {
            (indexer.lens[axis], indexer.strides[axis]) = (Divisor::new(len), strides);
            indexer.inner_rank += 1;
        }
        indexer
    }

    /// The byte offset in each operand of the element at `position`.
    #[inline]
    pub fn offsets(&self, mut position: u32) -> [O; K] {
        let mut offsets = [O::ZERO; K];
        for_each_axis::<{ MAX_RANK - 1 }>(self.inner_rank, |axis| {
            let index;
            (position, index) = self.lens[axis].div_rem(position);
            offsets = O::advance(offsets, self.strides[axis], index);
        });
        O::advance(offsets, self.outer_strides, position)
    }

    /// With one branch for them all, if there is one axis.
    #[inline]
    pub fn offsets_of_all<const N: usize>(&self, positions: [u32; N]) -> [[O; K]; N] {
        match self.inner_rank {
            0 => positions.map(|position| O::advance([O::ZERO; K], self.outer_strides, position)),
            _ => positions.map(|position| self.offsets(position)),
        }
    }

    /// The elements from `position` to the end of the innermost axis, which is not the only one.
    #[inline]
    pub fn left_in_row(&self, position: u32) -> u32 {
        self.lens[0].get() - self.lens[0].div_rem(position).1
    }

    /// The offsets of the `N` elements from `position` on. Most cost only an addition.
    #[inline]
    pub fn run_of_offsets<const N: usize>(&self, position: u32, first: [O; K]) -> [[O; K]; N] {
        let (mut left, strides) = match self.inner_rank {
            0 => (u32::MAX, self.outer_strides),
            _ => (self.left_in_row(position), self.strides[0]),
        };
        let mut run = [first; N];
        for i in 1..N {
            left -= 1;
            if left == 0 {
                (run[i], left) = (self.offsets(position + i as u32), self.lens[0].get());
            } else {
                run[i] = O::advance(run[i - 1], strides, 1);
            }
        }
        run
    }
}

/// Calls `visit` with each of `0..rank`, up to `MOST` of them, as a constant. In a loop the axis would
/// be a variable, and indexing a kernel's arguments by one copies them all to the stack.
#[inline]
pub fn for_each_axis<const MOST: usize>(rank: u32, mut visit: impl FnMut(usize)) {
    let mut step =
        |axis: usize| (axis < MOST && (axis as u32) < rank).then(|| visit(axis)).is_some();
    let _ = step(0) && step(1) && step(2) && step(3) && step(4) && step(5) && step(6) && step(7);
}

/// The offsets `count` strides further on. Past the end of an operand they may wrap.
#[inline]
pub fn advance<const K: usize>(offsets: [i32; K], strides: [i32; K], count: u32) -> [i32; K] {
    core::array::from_fn(|k| offsets[k].wrapping_add(strides[k].wrapping_mul(count as i32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn divisor_is_exact_at_the_ends_of_its_range() {
        let top = (1u32 << 31) - 1;
        for d in [1, 2, 3, 7, 641, 65_535, 65_537, (1 << 30) + 1, top, top + 1] {
            let last_multiple = top / d * d;
            for n in [0, d - 1, d.min(top), last_multiple.saturating_sub(1), last_multiple, top] {
                assert_eq!(Divisor::new(d as usize).div_rem(n), (n / d, n % d), "{n} / {d}");
            }
        }
    }
}
