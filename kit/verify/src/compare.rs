//! Whether an outcome is the expected one, and if not, how it differs.

use crate::array::{Array, describe};
use crate::case::{Case, Expected, Outcome};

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
            let names = case.call.op.results();
            return expected.iter().try_for_each(|expected| {
                compare_arrays(names[expected.index], expected, &found[expected.index])
            });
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

fn compare_arrays(what: &str, expected: &Expected, found: &Array) -> Result<(), Difference> {
    const MOST_LISTED: usize = 3;

    let Expected { array: expected, tolerance, .. } = expected;
    let dtype = expected.dtype;
    if (dtype, &expected.shape) != (found.dtype, &found.shape) {
        let [expected, found] = [expected, found].map(|a| format!("{} {:?}", a.dtype, a.shape));
        let account = format!("expected the {what} to be {expected}, found {found}");
        return Err(Aspect::Form.because(account));
    }
    let pairs = expected.bits.iter().copied().zip(found.bits.iter().copied()).enumerate();
    let mut wrong = pairs.filter(|&(at, (a, b))| {
        a != b && !(dtype.is_float() && tolerance.allows(dtype, at, [a, b]))
    });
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
