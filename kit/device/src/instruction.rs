//! What both forms of the instructions are told about their operands.

use bytemuck::Pod;
use core::ops::{BitAnd, BitOr, BitXor};

pub const WARP_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Global,
    Shared,
}

/// A special register with a value for each of x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

/// How a shuffle finds the lane to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

impl Shuffle {
    /// The lane that `lane` reads in a warp cut into groups of `width`, if that is in range.
    #[inline]
    pub fn source(self, lane: u32, operand: u32, width: u32) -> Option<u32> {
        let (operand, first) = (operand % WARP_SIZE, lane & !(width - 1));
        let source = match self {
            Self::Index => first | operand & (width - 1),
            Self::Up => lane.checked_sub(operand).filter(|&source| source >= first)?,
            Self::Down => lane + operand,
            Self::Xor => lane ^ operand,
        };
        (source < first + width).then_some(source)
    }
}

/// What an atomic does to an integer, other than adding.
#[derive(Clone, Copy)]
pub enum Update {
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// Keeps the traits below closed, as each type needs instructions of its own.
pub trait Sealed {
    const IS_SIGNED: bool;
}

/// A type that the hardware adds, swaps and compares atomically: `u32`, `i32`, `u64`, `i64`, `f32`
/// or `f64`. No other can be added to them.
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(transparent)]
/// struct Metres(f32);
///
/// impl twinops_device::Addend for Metres {
///     fn plus(self, other: Self) -> Self {
///         Self(self.0 + other.0)
///     }
/// }
/// ```
pub trait Addend: Pod + Sealed {
    #[doc(hidden)]
    const IS_FLOAT: bool = false;
    /// The sum, which for integers wraps.
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
}

/// An [`Addend`] that also has atomic minima, maxima and bitwise operations: the four integers.
pub trait AtomicInt:
    Addend + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

macro_rules! integers {
    ($($int:ty),+) => {$(
        impl Sealed for $int {
            const IS_SIGNED: bool = <$int>::MIN != 0;
        }

        impl Addend for $int {
            #[inline]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }

        impl AtomicInt for $int {}
    )+};
}
integers!(u32, i32, u64, i64);

macro_rules! floats {
    ($($float:ty),+) => {$(
        impl Sealed for $float {
            const IS_SIGNED: bool = true;
        }

        impl Addend for $float {
            const IS_FLOAT: bool = true;

            #[inline]
            fn plus(self, other: Self) -> Self {
                self + other
            }
        }
    )+};
}
floats!(f32, f64);
