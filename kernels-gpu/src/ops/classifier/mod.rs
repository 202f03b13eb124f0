//! Judging a classifier's scores by their labels.
//!
//! A score's *slot* is twice its class, plus 1 if the sample belongs to that class. With one class, the
//! slots are the labels themselves.

pub mod exact;
pub mod grid;
pub mod ranks;
pub mod reliability;

use crate::cast::infinity;
use crate::dtype::{DType, extend_int};
use crate::keys::Order;

/// The dtypes of the scores and their slots.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Types {
    pub scores: DType,
    pub slots: DType,
}

impl Types {
    const USUAL: Self = Self { scores: DType::F32, slots: DType::I64 };

    #[inline]
    fn size(self, operand: usize) -> u32 {
        if operand == 0 { self.scores } else { self.slots }.size() as u32
    }
}

/// What is too large or negative becomes the greatest.
#[inline(always)]
pub fn slot(dtype: DType, bits: u64) -> u32 {
    extend_int(dtype, bits).min(u32::MAX.into()) as u32
}

#[inline(always)]
fn magnitude(dtype: DType, bits: u64) -> u64 {
    bits & (u64::MAX >> (65 - 8 * dtype.size()))
}

#[inline(always)]
pub fn is_nan(dtype: DType, bits: u64) -> bool {
    dtype.is_float() && magnitude(dtype, bits) > infinity(dtype)
}

/// It sorts as the score does, and is the same for both zeros.
#[inline(always)]
pub fn key(dtype: DType, bits: u64) -> u64 {
    Order::key_of(dtype, if dtype.is_float() && magnitude(dtype, bits) == 0 { 0 } else { bits })
}
