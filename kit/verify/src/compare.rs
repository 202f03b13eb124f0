//! Whether an outcome is the expected one, and if not, how it differs.

use crate::array::{Array, describe, float_value, width};
use crate::call::Op;
use crate::case::{Case, Outcome};
use crate::sum_bound;

/// How a float may differ from the expected one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tolerance {
    pub ulps: u64,
    pub any_zero_sign: bool,
    /// Whether a NaN must keep its bits, as it always must in a gather.
    pub exact_nans: bool,
    /// Whether the weights of a confusion matrix may have been added in any order.
    pub any_sum_order: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub aspect: Aspect,
    pub account: String,
}

/// What is wrong. Shrinking keeps to one aspect, so as not to wander to another fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aspect {
    Error,
    Form,
    Values,
    Surroundings,
    Panic,
    /// The case's output cannot be made.
    Output,
}

impl Aspect {
    pub fn because(self, account: String) -> Difference {
        Difference { aspect: self, account }
    }
}

pub(crate) fn compare(case: &Case, found: &Outcome) -> Result<(), Difference> {
    let account = match (&case.expected, found) {
        (Ok(expected), Ok(found)) => {
            if let (Some(expected), Some(found)) = (&expected.edges, &found.edges) {
                compare_arrays("edges", expected, found, |_, _, _| false)?;
            }
            return compare_results(case, &expected.result, &found.result);
        }
        (Err(expected), Err(found)) => {
            let message_agrees = expected.message.is_none() || expected.message == found.message;
            if expected.kind == found.kind && message_agrees {
                return Ok(());
            }
            format!("expected {expected}, found {found}")
        }
        (Ok(_), Err(found)) => format!("expected a result, found {found}"),
        (Err(expected), Ok(_)) => format!("expected {expected}, found a result"),
    };
    Err(Aspect::Error.because(account))
}

fn compare_results(case: &Case, expected: &Array, found: &Array) -> Result<(), Difference> {
    let Tolerance { ulps, any_zero_sign, exact_nans, any_sum_order } = case.tolerance;
    let exact_nans = exact_nans || matches!(case.call.op, Op::Gather { .. });
    let (dtype, sums) = (expected.dtype, std::cell::OnceCell::new());
    let is_close = |position: usize, expected_bits: u64, found_bits: u64| {
        let [a, b] = [expected_bits, found_bits].map(|bits| float_value(dtype, bits));
        let sum_allows = || {
            let sums = sums.get_or_init(|| sum_bound::of_cells(&case.call, expected));
            sums.get(position).is_some_and(|sum| sum.allows(a, b))
        };
        if any_sum_order && sum_allows() {
            return true;
        }
        if a.is_nan() || b.is_nan() {
            return a.is_nan() && b.is_nan() && !exact_nans;
        }
        let same_sign = (expected_bits ^ found_bits) >> (width(dtype) - 1) == 0;
        (same_sign && expected_bits.abs_diff(found_bits) <= ulps) || (any_zero_sign && a == b)
    };
    compare_arrays("result", expected, found, is_close)
}

/// `is_close` is asked about the position and bits of floats that are not identical.
fn compare_arrays(
    what: &str,
    expected: &Array,
    found: &Array,
    is_close: impl Fn(usize, u64, u64) -> bool,
) -> Result<(), Difference> {
    const MOST_LISTED: usize = 3;

    let dtype = expected.dtype;
    if (dtype, &expected.shape) != (found.dtype, &found.shape) {
        let [expected, found] = [expected, found].map(|a| format!("{} {:?}", a.dtype, a.shape));
        let account = format!("expected the {what} to be {expected}, found {found}");
        return Err(Aspect::Form.because(account));
    }
    let pairs = expected.bits.iter().copied().zip(found.bits.iter().copied()).enumerate();
    let mut wrong =
        pairs.filter(|&(at, (a, b))| a != b && !(dtype.is_float() && is_close(at, a, b)));
    let list = |(at, (a, b))| {
        let index = expected.index_of(at);
        format!("at {index:?} expected {}, found {}", describe(dtype, a), describe(dtype, b))
    };
    let listed: Vec<_> = wrong.by_ref().take(MOST_LISTED).map(list).collect();
    if listed.is_empty() {
        return Ok(());
    }
    let (count, len, listed) = (listed.len() + wrong.count(), found.bits.len(), listed.join("; "));
    Err(Aspect::Values.because(format!("{count} of {len} elements wrong in the {what}: {listed}")))
}
