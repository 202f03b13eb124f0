//! The kinds of weight, and how each is summed.

use bytemuck::Pod;

/// What a sample adds to its cell.
pub(crate) trait Weight: Copy + Send + Sync + 'static {
    /// What a thread's own table holds.
    type Sum: Pod + Send + Sync;
    /// The samples that a `Sum` can take.
    const CAPACITY: usize = usize::MAX;

    fn sum(self) -> Self::Sum;
    fn add(a: Self::Sum, b: Self::Sum) -> Self::Sum;
    /// Adds to the bits of an output's cell.
    fn add_to_bits(bits: u64, sum: Self::Sum) -> u64;
}

/// The weight of a sample that is only counted.
#[derive(Clone, Copy)]
pub(crate) struct One;

impl Weight for One {
    type Sum = u32;
    const CAPACITY: usize = u32::MAX as usize;

    fn sum(self) -> u32 {
        1
    }

    fn add(a: u32, b: u32) -> u32 {
        a + b
    }

    fn add_to_bits(bits: u64, sum: u32) -> u64 {
        bits + u64::from(sum)
    }
}

impl Weight for i64 {
    type Sum = Self;

    fn sum(self) -> Self {
        self
    }

    fn add(a: Self, b: Self) -> Self {
        a.wrapping_add(b)
    }

    fn add_to_bits(bits: u64, sum: Self) -> u64 {
        bits.wrapping_add_signed(sum)
    }
}
