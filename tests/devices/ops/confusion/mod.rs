//! `confusion_matrix`

mod large;
mod refusals;
mod sanitizer;

use crate::every_op::Form;
use crate::suite::Suite;
use crate::support::{assert_refused, is_shareable};
use crate::target::Verdict;
use twinops::{ConfusionOptions, Tensor, confusion_matrix, confusion_matrix_into};

inventory::submit!(SUITE);

const SUITE: Suite = Suite {
    name: "confusion",
    trials: refusals::trials,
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

fn classes(input: &Tensor) -> usize {
    input.shape()[0].min(input.shape()[1])
}

fn reaches_the_end(x: &Tensor, last: i64) -> Verdict {
    assert_eq!(confusion_matrix(x, x, 3)?.to_vec::<i64>()?, [0, 0, 0, 0, last, 0, 0, 0, 1]);
    assert_refused(confusion_matrix(x, x, 2), "label_out_of_range", &format!("[{last}]"));
    Ok(())
}
