//! Planted faults, and the cases that they shrink to.

use crate::arguments::{Form, Output};
use crate::call::Call;
use crate::case::Outcome;
use crate::compare::Difference;
use crate::placement::Placement;
use crate::run::run;
use crate::shrink::shrink;
use crate::{Case, RandomCases};
use twinops::{BinaryOp, Device};

/// The twin, but for the last element of a result when `is_faulty` holds.
fn faulty(is_faulty: fn(&Call) -> bool) -> impl Fn(&Call) -> Result<Outcome, Difference> {
    move |call| {
        let mut outcome = run(call, &Device::cpu())?;
        let ints = outcome.as_mut().ok().filter(|results| !results[0].dtype.is_float());
        if let Some(last) = ints.and_then(|results| results[0].bits.last_mut()) {
            *last ^= u64::from(is_faulty(call));
        }
        Ok(outcome)
    }
}

/// The first random cases that meet the fault, shrunk, written and read back.
fn shrunk(is_faulty: fn(&Call) -> bool) -> Vec<Call> {
    let (cases, run) = (RandomCases { seed: 1, most_elements: 5000 }, faulty(is_faulty));
    let failures = (0..5000).map(|i| cases.case(i)).filter_map(|c| c.judge(run(&c.call)).err());
    let replayed = failures.take(8).map(|failure| {
        let failure = shrink(*failure, &run);
        let case: Case = failure.case.to_string().parse().unwrap();
        assert_eq!(case.judge(run(&case.call)).unwrap_err().to_string(), failure.to_string());
        case.replay(&Device::cpu()).unwrap();
        case.call
    });
    let calls: Vec<_> = replayed.collect();
    assert_eq!(calls.len(), 8);
    calls
}

#[test]
fn a_fault_past_a_length_shrinks_to_that_length() {
    let is_faulty =
        |call: &Call| call.op.name() == "hamming" && call.arguments["x"].shape.last() > Some(&100);
    for mut call in shrunk(is_faulty) {
        assert!(
            call.arguments.inputs.values().all(|input| input.array.bits == [0; 101]),
            "{call:?}"
        );
        assert!(call.placements().all(|placement| *placement == Placement::default()));
        assert!(call.arguments.output == Output::New && !call.deferred);
    }
}

#[test]
fn a_fault_in_misaligned_input_keeps_only_the_offset() {
    let is_faulty = |call: &Call| {
        BinaryOp::from_libnd4j_name(call.op.name()).is_some()
            && call.arguments.inputs["x"].placement.offset % 2 == 1
    };
    for call in shrunk(is_faulty) {
        let offset = call.arguments.inputs["x"].placement.offset;
        assert_eq!(
            call.arguments.inputs["x"].placement,
            Placement { offset, ..Placement::default() }
        );
        assert!(
            call.arguments.inputs.values().all(|input| input.array.bits.len() == 1),
            "{call:?}"
        );
    }
}

#[test]
fn a_fault_past_a_number_of_bins_shrinks_to_that_number() {
    let is_faulty =
        |call: &Call| call.op.name() == "histogram" && call.output_shape() > Some(vec![50]);
    for call in shrunk(is_faulty) {
        assert_eq!(call.output_shape(), Some(vec![51]));
        assert!(call.arguments.inputs["x"].array.bits.len() <= 1, "{call:?}");
    }
}

#[test]
fn a_fault_in_one_batch_keeps_only_that_batch() {
    let is_faulty = |call: &Call| {
        let mut inputs = call.arguments.inputs.iter();
        inputs.any(|(name, input)| name.starts_with("scores") && input.form == Form::OnCpu)
    };
    for call in shrunk(is_faulty) {
        assert!(call.arguments.inputs.keys().eq(["labels_0", "scores_0"]), "{call:?}");
        assert!(
            call.arguments.inputs.values().all(|input| input.array.bits.len() <= 1),
            "{call:?}"
        );
        assert!(call.params.contains(r#""num_classes":1,"#) && !call.params.contains("merge"));
    }
}
