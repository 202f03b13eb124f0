//! `histogram`

mod large;
mod long_inputs;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::is_shareable;
use crate::target::Verdict;
use twinops::{Histogram, HistogramOptions, Tensor, histogram, histogram_into};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "histogram",
    trials: || long_inputs::trials().into_iter().chain(refusals::trials()).collect(),
    forms: FORMS,
    outputs: &[(|x, out| histogram_into(x, 3, out).map(drop), &[3])],
    foreign_bools: &[
        ("counts", |x| Ok(histogram(x, 3)?.counts)),
        ("edges", |x| Ok(histogram(x, 3)?.edges)),
        ("counts in a range", |x| {
            Ok(histogram(x, HistogramOptions::new(4).range(0.0, 4.0))?.counts)
        }),
    ],
    long_input: Some(reaches_the_end),
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<(Histogram, HistogramOptions)>();

const FORMS: &[Form] = &[Form {
    name: "histogram",
    call: |x, _| Ok(histogram(x, 7)?.counts),
    into: Some(|x, _, out| histogram_into(x, 7, out).map(drop)),
}];

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    assert_eq!(histogram(x, 2)?.counts.to_vec::<i64>()?, [last, 1]);
    Ok(())
}
