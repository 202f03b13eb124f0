//! What the random cases cover.

use crate::arguments::Output;
use crate::registry::own_ops;
use crate::{Case, RandomCases};
use std::collections::{BTreeSet, HashSet};

fn cases(seed: u64, count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(move |index| RandomCases { seed, most_elements: 500 }.case(index))
}

#[test]
fn a_case_depends_only_on_its_seed_and_index() {
    let calls = |seed| cases(seed, 50).map(|case| format!("{:?}", case.call));
    assert!(calls(1).eq(calls(1)));
    assert!(calls(1).collect::<HashSet<_>>().is_disjoint(&calls(2).collect()));
}

#[test]
fn a_case_survives_being_written_and_read() {
    for case in cases(3, 1000) {
        let read: Case = case.to_string().parse().unwrap();
        assert_eq!(format!("{:?}", read.call), format!("{:?}", case.call));
        assert_eq!(read.to_string(), case.to_string());
    }
}

#[test]
fn an_empty_result_with_long_axes_is_no_failure() {
    let case = RandomCases { seed: 101, most_elements: 1 << 22 }.case(1858);
    assert_eq!(case.call.output_shape().unwrap(), [9, 15, 456, 0, 26625]);
    assert!(case.replay(&twinops::Device::cpu()).is_ok());
}

#[test]
fn most_cases_are_valid_and_every_op_and_error_occurs() {
    let (mut ops, mut errors, mut valid) = (HashSet::new(), BTreeSet::new(), 0);
    let mut outputs = HashSet::new();
    for case in cases(4, 4000) {
        match case.expected {
            Ok(_) => {
                valid += 1;
                ops.insert(case.call.op.name().to_owned());
                outputs.insert(std::mem::discriminant::<Output>(&case.call.arguments.output));
            }
            Err(refusal) => drop(errors.insert(refusal.kind)),
        }
    }
    assert!(valid > 3200, "only {valid} are valid");
    assert_eq!((ops.len(), outputs.len()), (own_ops().len(), 3));
    assert_eq!(twinops::BinaryOp::all().filter(|op| ops.contains(op.libnd4j_name())).count(), 47);
    let kinds = [
        "index_out_of_bounds",
        "invalid_argument",
        "label_out_of_range",
        "negative_exponent",
        "non_finite_range",
        "shape_mismatch",
        "too_many_bins",
        "too_many_matches",
    ];
    assert_eq!(Vec::from_iter(errors), kinds);
}
