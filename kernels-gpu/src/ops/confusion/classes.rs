//! Which cell of a confusion matrix a sample falls in.

use crate::dtype::{DType, extend_int, float_value};

/// The matrix of this many classes has the most elements that a tensor can.
pub const MAX_CLASSES: u32 = 1 << 23;

/// The [`label_value`] of a float that is not a whole number, and of one that is too large for 63
/// bits. Neither is a class, and a float label with either is never the ignored one.
pub const FRACTION: u64 = i64::MIN as u64;
pub const HUGE: u64 = i64::MAX as u64;

/// A label or prediction of any dtype as an int, sign-extended so that a negative one is beyond
/// every class.
#[inline(always)]
pub fn label_value(dtype: DType, bits: u64) -> u64 {
    if !dtype.is_float() {
        return extend_int(dtype, bits);
    }
    let value = float_value(dtype, bits);
    let (int, is_small) = (value as i64, value.abs() < HUGE as f64);
    match is_small {
        true if int as f64 == value => int as u64,
        false if value.is_finite() => HUGE,
        _ => FRACTION,
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Classes {
    pub count: u32,
    ignores: bool,
    ignored: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    Cell {
        row: u32,
        column: u32,
    },
    Ignored,
    /// The label or the prediction is not a class.
    Stray,
}

impl Classes {
    pub fn new(count: u32, ignored: Option<u64>) -> Self {
        // With nothing to ignore, a value that is no class keeps a CPU's branch on it predictable.
        Self { count, ignores: ignored.is_some(), ignored: ignored.unwrap_or(u64::MAX) }
    }

    #[inline]
    pub fn ignored(self) -> Option<u64> {
        self.ignores.then_some(self.ignored)
    }

    /// Both values are as [`label_value`] gives them.
    #[inline]
    pub fn judge(self, label: u64, prediction: u64) -> Verdict {
        let is_ignored = self.ignores & (label == self.ignored);
        let inside = (label < self.count as u64) & (prediction < self.count as u64);
        Verdict { counts: !is_ignored & inside, strays: !is_ignored & !inside }
    }

    /// [`judge`](Self::judge), for code that branches.
    #[inline]
    pub fn sample(self, label: u64, prediction: u64) -> Sample {
        match self.judge(label, prediction) {
            Verdict { counts: true, .. } => {
                Sample::Cell { row: label as u32, column: prediction as u32 }
            }
            Verdict { strays: true, .. } => Sample::Stray,
            _ => Sample::Ignored,
        }
    }
}

/// What becomes of a sample. An ignored one neither counts nor strays.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub counts: bool,
    pub strays: bool,
}
