//! The reader and the comparison rules, through lines as a user would write them.

use crate::{Case, RandomCases, replay_files};
use serde_json::{Value, json};
use twinops::{Device, SimulatorOptions};

fn floats(values: &[f32]) -> Value {
    let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    json!({"dtype": "f32", "shape": [values.len()], "data": hex::encode(bytes)})
}

/// A case whose result is `found`.
fn copy(found: &[f32], expected: &[f32]) -> Value {
    let inputs = json!({"x": floats(found), "y": floats(found)});
    json!({"name": "copy", "op": "CopyPws", "inputs": inputs, "expected": floats(expected)})
}

/// Sets the field at a path such as `inputs/x/dtype`.
fn with(mut case: Value, path: &str, value: Value) -> Value {
    *path.split('/').fold(&mut case, |object, key| &mut object[key]) = value;
    case
}

fn verdict(case: &Value) -> Result<(), String> {
    let case: Case = case.to_string().parse().unwrap();
    case.replay_in_all_views(&Device::cpu()).map_err(|failure| failure.to_string())
}

#[test]
fn a_difference_is_spelled_out() {
    assert_eq!(
        verdict(&copy(&[1.0, 2.0], &[1.0, 3.0])).unwrap_err(),
        "copy: 1 of 2 elements wrong in the result: \
         at [1] expected 3.0 (0x40400000), found 2.0 (0x40000000)"
    );
    assert_eq!(
        verdict(&with(copy(&[1.0], &[1.0, 1.0]), "name", json!("\u{1b}[2J\n"))).unwrap_err(),
        r"\u{1b}[2J\n: expected the result to be f32 [2], found f32 [1]"
    );
}

#[test]
fn each_tolerance_allows_only_what_it_says() {
    let (nan, other_nan, above_one) = (f32::NAN, -f32::NAN, 1f32.next_up());
    for (found, expected, field, value, passes) in [
        (above_one, 1.0, "ulps", json!(0), false),
        (above_one, 1.0, "ulps", json!(1), true),
        (above_one.next_up(), 1.0, "ulps", json!(1), false),
        (-0.0, 0.0, "ulps", json!(u64::MAX), false),
        (nan, f32::INFINITY, "ulps", json!(u64::MAX), false),
        (-0.0, 0.0, "any_zero_sign", json!(true), true),
        (-1.0, 1.0, "any_zero_sign", json!(true), false),
        (nan, other_nan, "exact_nans", json!(false), true),
        (nan, other_nan, "exact_nans", json!(true), false),
        (above_one, 1.0, "any_sum_order", json!(true), false),
    ] {
        let case = with(copy(&[found], &[expected]), &format!("expected/{field}"), value);
        assert_eq!(verdict(&case).is_ok(), passes, "{case}");
    }
}

#[test]
fn a_gather_must_keep_a_nans_bits() {
    let indices = json!({"dtype": "i32", "shape": [1, 1], "data": "00000000"});
    let inputs = json!({"data": floats(&[f32::NAN]), "indices": indices});
    let case = json!({"name": "", "op": "gather_nd", "inputs": inputs});
    assert_eq!(verdict(&with(case.clone(), "expected", floats(&[f32::NAN]))), Ok(()));
    assert!(verdict(&with(case, "expected", floats(&[-f32::NAN]))).is_err());
}

#[test]
fn edges_errors_and_messages_are_compared() {
    let inputs = json!({"x": floats(&[0.0, 2.0])});
    let case = json!({"name": "h", "op": "histogram", "params": {"bins": 1}, "inputs": inputs});
    let counts = json!({"dtype": "i64", "shape": [1], "data": "0200000000000000"});
    let counted = with(case.clone(), "expected", counts);
    let with_edges = |edges| verdict(&with(counted.clone(), "expected_edges", floats(edges)));
    assert_eq!(with_edges(&[0.0, 2.0]), Ok(()));
    assert!(with_edges(&[0.0, 2.5]).unwrap_err().contains("in the edges"));

    let refused = with(case, "error", json!("invalid_argument"));
    assert!(verdict(&refused).unwrap_err().ends_with("found a result"));
    let refused = with(refused, "params/bins", json!(0));
    assert_eq!(verdict(&refused), Ok(()));
    assert!(verdict(&with(refused.clone(), "error", json!("too_many_bins"))).is_err());
    assert!(verdict(&with(refused, "message", json!("histogram: no"))).is_err());
}

#[test]
fn a_malformed_case_is_refused_with_its_reason() {
    for (path, value, reason) in [
        ("op", json!("Sum"), "\"Sum\" is not an op"),
        ("op", json!("MatchCondition"), "needs `mode`"),
        ("op", json!("gather_nd"), "needs the input `data`"),
        ("expectde", json!(1), "unknown field `expectde`"),
        ("error", json!("driver"), "either `expected` or `error`"),
        ("expected_edges", floats(&[]), "unknown field `expected_edges` in a case of CopyPws"),
        ("params/bins", json!(3), "does not take the params {\"bins\":3}"),
        ("params/number", json!(7), "CopyPws has another `family` or `number`"),
        ("params/mode", json!(1), "takes no `mode`"),
        ("expected/ulp", json!(1), "unknown field `ulp`"),
        ("inputs/z", floats(&[]), "does not take the input `z`"),
        ("inputs/x/dtype", json!("f8"), "\"f8\" is not a dtype"),
        ("inputs/x/data", json!("zz"), "Invalid character 'z'"),
        ("inputs/x/shape", json!([3]), "`x` is f32 [3], but has 8 bytes"),
        ("inputs/x/shape", json!([u64::MAX, 2]), "but has 8 bytes"),
        ("inputs/x/shape", json!([0, u64::MAX, 2]), "but has 8 bytes"),
        ("inputs/x", json!({"dtype": "bool", "shape": [], "data": "02"}), "0 or 1"),
        ("inputs/x/number", json!(true), "its shape must be []"),
        ("inputs/x/view/order", json!([1]), "name each axis of [2] once"),
        ("inputs/x/view/steps", json!([0]), "must be constant"),
        ("inputs/x/view/steps", json!([i64::MIN]), "spans more than"),
        ("inputs/x/view/offset", json!(u64::MAX), "spans more than"),
    ] {
        let line = with(copy(&[1.0, 2.0], &[1.0, 2.0]), path, value).to_string();
        let error = line.parse::<Case>().unwrap_err();
        assert!(error.contains(reason), "{line}: {error}");
    }
}

#[test]
fn an_op_is_given_only_the_forms_that_it_takes() {
    let inputs = json!({"x": {"dtype": "u8", "shape": [], "data": "01"}});
    let case = json!({"name": "", "op": "min_max", "inputs": inputs, "error": "driver"});
    for (path, value, reason) in [
        ("in_place", json!(true), "min_max does not work in place"),
        ("inputs/x/number", json!(true), "min_max does not take `x` as a plain number"),
        ("output", json!({"dtype": "u8"}), "min_max takes no output"),
        ("params", json!({"k": 1}), "min_max does not take the params"),
    ] {
        let error = with(case.clone(), path, value).to_string().parse::<Case>().unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_histogram_has_one_range_at_most() {
    let inputs = json!({"x": floats(&[]), "low": floats(&[0.0]), "high": floats(&[1.0])});
    let case = json!({"name": "", "op": "histogram", "params": {"bins": 1}, "inputs": inputs, "error": "driver"});
    for (path, value, reason) in [
        ("params/finite", json!(true), "takes only one of"),
        ("inputs/range", floats(&[0.0, 1.0]), "takes only one of"),
        ("op", json!("histogram_fixed_width"), "needs `range`"),
        ("inputs", json!({"x": floats(&[]), "low": floats(&[0.0])}), "`low` and `high` together"),
        ("inputs", json!({"x": floats(&[]), "range": floats(&[0.0, 1.0])}), "two f64s"),
    ] {
        let error = with(case.clone(), path, value).to_string().parse::<Case>().unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn files_are_tallied_or_refused_by_name_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cases.jsonl");
    let error = || replay_files(&[&path], &Device::cpu(), false, |_| {}).unwrap_err().to_string();
    assert!(error().starts_with(&format!("{}: ", path.display())));
    std::fs::write(&path, "\n").unwrap();
    assert!(error().ends_with("cases.jsonl: the file holds no case"));

    let (good, bad) = (copy(&[1.0], &[1.0]), copy(&[1.0], &[2.0]));
    std::fs::write(&path, format!("{good}\n\n{{\"name\"\n")).unwrap();
    assert!(error().ends_with("cases.jsonl:3: EOF while parsing an object at column 7"));

    std::fs::write(&path, format!("{good}\r\n{bad}\n{good}")).unwrap();
    let mut reported = 0;
    let tally = replay_files(&[&path], &Device::cpu(), true, |_| reported += 1).unwrap();
    assert_eq!((tally.to_string().as_str(), reported), ("2 passed, 1 failed", 1));
}

/// A card with no memory stands in for a faulty one.
#[test]
fn a_devices_failures_are_counted_and_the_first_replay_from_their_lines() {
    let device = Device::simulator(SimulatorOptions::tiny().memory(0)).unwrap();
    let mut reported = 0;
    let tally = RandomCases { seed: 1, most_elements: 1000 }.compare(0..30, &device, |failure| {
        let case: Case = failure.case.to_string().parse().unwrap();
        assert_eq!(case.replay(&device).unwrap_err().to_string(), failure.to_string());
        assert!(case.call.tensors().all(|(_, input)| input.array.bits.len() <= 1), "{case}");
        case.replay(&Device::cpu()).unwrap();
        reported += 1;
    });
    assert_eq!((tally.passed, tally.failed, reported), (0, 30, RandomCases::MOST_REPORTED));
}
