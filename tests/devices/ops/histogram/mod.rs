//! `histogram`

mod large;
mod long_inputs;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::{is_shareable, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    DType, Device, Histogram, HistogramAccumulator, HistogramOptions, Tensor, histogram,
    histogram_into,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "histogram",
    trials,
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

fn trials() -> Vec<Trial> {
    let own = on_each(Target::ALL, "histogram", named![neighbouring_outliers_keep_their_kinds]);
    [own, long_inputs::trials(), refusals::trials()].into_iter().flatten().collect()
}

/// A warp sums the counts of bit patterns that share a bin. These share only that they have none.
fn neighbouring_outliers_keep_their_kinds(device: &Device) -> Verdict {
    let options = HistogramOptions::new(2).range(10.25, 10.75);
    let mut seen = HistogramAccumulator::new(device, DType::U8, options)?;
    seen.update(vector(device, &[9u8, 10, 11].repeat(2000))?)?;
    let outliers = seen.outliers()?;
    assert_eq!((outliers.underflow, outliers.overflow), (4000, 2000));
    Ok(())
}

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    assert_eq!(histogram(x, 2)?.counts.to_vec::<i64>()?, [last, 1]);
    Ok(())
}
