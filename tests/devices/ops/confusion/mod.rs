//! `confusion_matrix`

mod large;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::{assert_refused, is_shareable, tensor, vector};
use crate::target::{Target, Verdict, named, on_each};
use libtest_mimic::Trial;
use twinops::{
    ConfusionAccumulator, ConfusionOptions, Device, Tensor, confusion_matrix, confusion_matrix_into,
};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "confusion",
    trials,
    forms: FORMS,
    outputs: &[(|x, out| confusion_matrix_into(x, x, 3, out), &[3, 3])],
    foreign_bools: &[
        ("classes given", |x| confusion_matrix(x, x.slice(0, .., -1)?, 2)),
        ("many classes", |x| confusion_matrix(x, x.slice(0, .., -1)?, 255)),
        ("classes inferred", |x| confusion_matrix(x, x.slice(0, .., -1)?, ConfusionOptions::new())),
        ("true ignored", |x| confusion_matrix(x, x, ConfusionOptions::from(2).ignore_label(1))),
        ("255 ignored", |x| confusion_matrix(x, x, ConfusionOptions::from(2).ignore_label(255))),
        ("weights", |x| confusion_matrix(x, x, ConfusionOptions::from(2).weights(x))),
    ],
    long_input: Some(reaches_the_end),
    absurd: refusals::ABSURD,
    large: large::TESTS,
    sanitizer: sanitizer::PARTS,
    ..Suite::EMPTY
};

const _: () = is_shareable::<ConfusionOptions>();

const FORMS: &[Form] = &[
    Form {
        name: "confusion_matrix",
        call: |x, y| confusion_matrix(x, y, classes(x)),
        into: Some(|x, y, out| confusion_matrix_into(x, y, classes(x), out)),
    },
    Form {
        name: "weighted confusion_matrix",
        call: |x, y| confusion_matrix(x, x, ConfusionOptions::new().weights(y)),
        into: Some(|x, y, out| {
            confusion_matrix_into(x, x, ConfusionOptions::new().weights(y), out)
        }),
    },
];

fn trials() -> Vec<Trial> {
    let past_shared_memory =
        [(Target::Tiny, [32, 33, 45, 46]), (Target::Gpu, [242, 255, 340, 341])];
    let partly_held = past_shared_memory.map(|(target, counts)| {
        target.trial("confusion::a_matrix_that_is_partly_held", 0, move |device| {
            counts.into_iter().try_for_each(|classes| every_cell_counts(device, classes))
        })
    });
    let where_blocks_loop = [Target::Narrow, Target::Gpu];
    let scores = on_each(&where_blocks_loop, "confusion", named![a_tile_of_scores_is_filled_again]);
    refusals::trials().into_iter().chain(partly_held).chain(scores).collect()
}

fn every_cell_counts(device: &Device, classes: usize) -> Verdict {
    let (mut rng, len) = (fastrand::Rng::with_seed(1), 3 * classes * classes);
    // The label after the last class is ignored.
    let [labels, predictions] =
        [classes + 1, classes].map(|end| (0..len).map(|_| rng.usize(..end)).collect::<Vec<_>>());
    let mut expected = vec![0i64; classes * classes];
    let counted = labels.iter().zip(&predictions).filter(|&(&label, _)| label < classes);
    counted.for_each(|(label, prediction)| expected[label * classes + prediction] += 1);

    let options = ConfusionOptions::from(classes).ignore_label(classes as i64);
    let [x, y] = [labels, predictions].map(|all| all.iter().map(|&v| v as i64).collect::<Vec<_>>());
    let mut pairs = vec![[vector(device, &x)?, vector(device, &y)?]];
    if classes <= u8::MAX.into() {
        let [x, y] = [x, y].map(|all| all.iter().map(|&v| v as u8).collect::<Vec<_>>());
        pairs.push([vector(device, &x)?, vector(device, &y)?]);
    }
    for [x, y] in pairs {
        let counts = confusion_matrix(&x, &y, options)?.to_vec::<i64>()?;
        assert!(counts == expected, "{classes} classes of {}", x.dtype());
    }
    Ok(())
}

/// Every thread must have scanned its row before the next tile replaces it.
fn a_tile_of_scores_is_filled_again(device: &Device) -> Verdict {
    const CLASSES: usize = 21;
    let (mut rng, len) = (fastrand::Rng::with_seed(1), 3000);
    let (mut scores, mut expected) = (vec![0f32; len * CLASSES], vec![0i64; CLASSES * CLASSES]);
    let labels: Vec<_> = (0..len).map(|_| rng.i64(0..CLASSES as i64)).collect();
    for (row, &label) in scores.chunks_mut(CLASSES).zip(&labels) {
        let best = rng.usize(..CLASSES);
        row[best] = 1.0;
        expected[label as usize * CLASSES + best] += 1;
    }
    let mut totals = ConfusionAccumulator::new(device, CLASSES)?;
    totals.update_scores(vector(device, &labels)?, tensor(device, &scores, &[len, CLASSES])?, 1)?;
    assert!(totals.counts()?.to_vec::<i64>()? == expected);
    Ok(())
}

fn classes(input: &Tensor) -> usize {
    input.shape()[0].min(input.shape()[1])
}

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    assert_eq!(confusion_matrix(x, x, 3)?.to_vec::<i64>()?, [0, 0, 0, 0, last, 0, 0, 0, 1]);
    assert_refused(confusion_matrix(x, x, 2), "label_out_of_range", &format!("[{last}]"));
    Ok(())
}
