//! An accumulator whose driver fails.

use crate::faults::injected::{assert_whole, for_each_fault};
use crate::faults::{Job, long};
use crate::target::Verdict;
use libtest_mimic::Trial;
use twinops::{ConfusionAccumulator, ConfusionOptions, Device, Result, Tensor, confusion_matrix};

pub const JOBS: &[(&str, Job)] = &[("evaluation", evaluate), ("renamed labels", renamed)];

pub fn trials() -> Vec<Trial> {
    vec![Trial::test(
        "faults::half_a_confusion_batch_is_never_reported",
        half_a_batch_is_never_reported,
    )]
}

fn renamed(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let options = ConfusionOptions::from(3).label_map(&[(0, 2), (3, 1)]).skip_out_of_range(true);
    confusion_matrix(x, y, options)
}

fn evaluate(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let classes = x.shape()[0].min(x.shape()[1]);
    let mut totals = ConfusionAccumulator::new(x.device(), classes)?;
    totals.update(x, y.to_device(&Device::cpu())?)?;
    totals.update_scores(
        x.slice(1, ..1, 1)?.reshape(&x.shape()[..1])?,
        y.slice(1, ..classes, 1)?,
        1,
    )?;
    totals.merge(&ConfusionAccumulator::from_counts(x.device(), classes, totals.counts()?)?)?;
    totals.counts()
}

fn half_a_batch_is_never_reported() -> Verdict {
    let batch = long(&Tensor::from_vec(vec![2, 3], &[2])?)?;
    let labels = batch.slice(0, ..1200, 1)?;
    for_each_fault(|device, fault| {
        let mut totals = ConfusionAccumulator::new(device, 4)?;
        let update = fault.during(|| totals.update(&labels, &labels));
        assert_whole(update, totals.counts(), labels.len())?;
        totals.reset()?;
        assert_whole(Ok(()), totals.counts(), 0)
    })
}
