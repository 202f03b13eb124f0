//! How a float may differ from the expected one.

use crate::array::{float_value, width};
use crate::sum_bound::Sum;
use std::sync::Arc;
use twinops::DType;

/// How a float may differ from the expected one. By default it must have the same bits, except that
/// any NaN matches any NaN: a GPU and a CPU compute different ones. Ints must always be equal.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    pub(crate) ulps: u64,
    pub(crate) any_zero_sign: bool,
    pub(crate) exact_nans: bool,
    /// The sum behind each element, if its terms may have been added in any order.
    pub(crate) sums: Option<Arc<[Sum]>>,
    /// Whether only a file may ask for those, as its answer may be of a sum that was not exact.
    pub(crate) sums_are_for_files: bool,
}

impl Tolerance {
    /// Allows a float of the same sign that is up to `ulps` representable values away.
    #[must_use]
    pub fn ulps(self, ulps: u64) -> Self {
        Self { ulps, ..self }
    }

    /// Lets +0 and -0 match.
    #[must_use]
    pub fn any_zero_sign(self) -> Self {
        Self { any_zero_sign: true, ..self }
    }

    /// Requires a NaN to keep its bits, as it does in a copy.
    #[must_use]
    pub fn exact_nans(self) -> Self {
        Self { exact_nans: true, ..self }
    }

    /// Allows whatever another order of addition, in the result's dtype, could give. Each of the
    /// `terms` comes with the row-major position of the element that it is added to.
    #[must_use]
    pub fn any_sum_order(self, terms: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut sums = Vec::new();
        for (position, term) in terms {
            if position >= sums.len() {
                sums.resize(position + 1, Sum::default());
            }
            sums[position].add(term);
        }
        Self { sums: Some(sums.into()), ..self }
    }

    /// Of the bits of two floats that are not identical.
    pub(crate) fn allows(&self, dtype: DType, position: usize, bits: [u64; 2]) -> bool {
        let [a, b] = bits.map(|bits| float_value(dtype, bits));
        let sum = self.sums.as_deref().and_then(|sums| sums.get(position));
        if sum.is_some_and(|sum| sum.allows(dtype, a, b)) {
            return true;
        }
        if a.is_nan() || b.is_nan() {
            return a.is_nan() && b.is_nan() && !self.exact_nans;
        }
        let same_sign = (bits[0] ^ bits[1]) >> (width(dtype) - 1) == 0;
        (same_sign && bits[0].abs_diff(bits[1]) <= self.ulps) || (self.any_zero_sign && a == b)
    }
}
