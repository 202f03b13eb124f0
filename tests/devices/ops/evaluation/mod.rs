//! `ConfusionAccumulator` and `Metrics`.

mod accumulating;
mod random;
mod recorded;
mod scores;

use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, Result};

pub fn trials() -> Vec<Trial> {
    let trials = [accumulating::trials(), random::trials(), recorded::trials(), scores::trials()];
    trials.into_iter().flatten().collect()
}

fn counts(totals: &ConfusionAccumulator) -> Result<Vec<i64>> {
    totals.counts()?.to_vec()
}
