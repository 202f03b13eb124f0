//! `ConfusionAccumulator` and `Metrics`.

mod accumulating;
mod faults;
mod large;
mod random;
mod recorded;
mod renaming;
mod sanitizer;
mod scores;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::is_shareable;
use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, Metrics, Result, Tensor};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "evaluation",
    trials,
    forms: FORMS,
    jobs: faults::JOBS,
    foreign_bools: &[("accumulated labels and scores", |x| {
        let mut totals = ConfusionAccumulator::new(x.device(), 3)?;
        totals.update(x, x.slice(0, .., -1)?)?;
        let labels = x.slice(0, 3..4, 1)?.reshape(&x.shape()[1..])?;
        totals.update_scores(&labels, x.slice(0, ..3, 1)?, 0)?;
        totals.counts()
    })],
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<(ConfusionAccumulator, Metrics)>();

const FORMS: &[Form] =
    &[Form { name: "ConfusionAccumulator", call: accumulated_confusion, into: None }];

fn trials() -> Vec<Trial> {
    let trials = [
        accumulating::trials(),
        faults::trials(),
        random::trials(),
        recorded::trials(),
        renaming::trials(),
        scores::trials(),
    ];
    trials.into_iter().flatten().collect()
}

fn accumulated_confusion(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let mut totals = ConfusionAccumulator::new(x.device(), x.shape()[1])?;
    totals.update(x, y)?;
    totals.update_scores(y.slice(1, ..1, 1)?.reshape(&y.shape()[..1])?, x, 1)?;
    totals.counts()
}

fn counts(totals: &ConfusionAccumulator) -> Result<Vec<i64>> {
    totals.counts()?.to_vec()
}
