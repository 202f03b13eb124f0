//! What both forms of the instructions are told about their operands.

use bytemuck::Pod;

pub const WARP_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Global,
    Shared,
}

/// A type that the hardware adds atomically. Integer sums wrap.
pub trait Addend: Pod {
    const IS_FLOAT: bool = false;
    fn plus(self, other: Self) -> Self;
}

impl Addend for u32 {
    #[inline]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Addend for u64 {
    #[inline]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Addend for f64 {
    const IS_FLOAT: bool = true;

    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }
}
