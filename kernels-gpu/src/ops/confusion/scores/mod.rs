//! Counting labels against the argmax of scores. `f16`, `bf16` and `f32` have a kernel for each
//! usual layout, with int labels, and [`general`] takes all else.
//!
//! In every kernel's arguments, operand 0 is the scores of class 0 and operand 1 the labels.

pub mod counter;
pub mod general;
pub mod long_rows;
pub mod planes;
pub mod short_rows;

use crate::number::Float;
use crate::pack::{Pack, VECTOR_BYTES};

/// The 16-byte loads that a thread has in flight.
pub const UNROLL: usize = 4;

/// A type that `f32` holds exactly.
pub trait Score: Float<Wide = f32> {
    const SIZE: u32 = size_of::<Self>() as u32;
    /// The scores in a vector.
    const PACK_LEN: u32 = VECTOR_BYTES as u32 / Self::SIZE;

    #[inline]
    fn in_pack(pack: &Pack, nth: usize) -> f32 {
        Self::from_bits(pack.element(nth, size_of::<Self>())).widen()
    }
}

impl<T: Float<Wide = f32>> Score for T {}
