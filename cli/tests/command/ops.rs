//! Each op's options reach the library, and its answer comes back.

use crate::rig::{DEVICES, Npy, assert_says, save, scratch, twinops};
use serde_json::json;

#[track_caller]
fn assert_saves(words: &str, expected: Npy) {
    for device in DEVICES {
        assert_eq!(twinops(words).on(device).saves(), expected, "on {device}");
    }
}

/// The words of the last line that a call prints.
fn last_row(words: &str) -> String {
    let printed = twinops(words).on("cpu").prints();
    printed.lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn histogram_counts_are_numpys() {
    for (words, expected) in [
        ("weight --bins 8", "weight_counts"),
        ("weight --range -.5 -1e-3 --bins 8", "weight_counts_in_range"),
        ("brain --bins 8", "brain_counts"),
    ] {
        let expected = Npy::read(format!("expected/{expected}.npy"));
        assert_saves(&format!("histogram model.safetensors:{words}"), expected);
    }
}

#[test]
fn f16_has_more_bins_than_f16_edges_would_allow() {
    let counts = Npy::read("expected/half_counts.npy").data.into_iter().map(i64::from);
    assert_saves("histogram model.safetensors:half --bins 5000", Npy::of_i64(&[5000], counts));
}

#[test]
fn the_range_may_be_that_of_the_finite_values() {
    let (folder, _) = scratch("x.csv", b"-inf\n0\n1\nnan\n4\ninf\ninf\n");
    assert_says(&twinops("histogram x.csv").within(&folder).fails(), "--finite");
    for device in DEVICES {
        let found = twinops("histogram x.csv --bins 2 --finite").within(&folder).on(device).json();
        assert_eq!([&found["counts"], &found["edges"]], [&json!([2, 1]), &json!([0.0, 2.0, 4.0])]);
        assert_eq!([&found["underflow"], &found["overflow"], &found["nan"]], [1, 2, 1]);
    }
    let all = twinops("histogram dtypes/fp8.safetensors --bins 1 --finite").json();
    assert_eq!(all["tensors"]["e5m2"]["edges"], json!([-57344.0, 57344.0]));
    assert_says(&twinops("histogram cube.npy --finite --range 0 1").rejects_usage(), "--range");
}

#[test]
fn signed_and_unsigned_compare_exactly() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path().join("x.npy"), "<i8", "2,", [1 << 62, -1].map(i64::to_le_bytes));
    save(folder.path().join("y.npy"), "<u8", "2,", [(1 << 62) + 1, u64::MAX].map(u64::to_le_bytes));
    let found = twinops("broadcast less x.npy y.npy").within(&folder).json();
    assert_eq!(found["values"], json!([true, true]));
}

#[test]
fn confusion_is_scikit_learns() {
    let words = "confusion labels.npy predictions.npy --ignore -100";
    assert_saves(words, Npy::of_i64(&[3, 3], [2, 0, 0, 0, 1, 1, 1, 0, 2]));
    let expected = Npy::read("expected/weighted_confusion.npy");
    assert_saves(&format!("{words} --classes 4 --weights weights.npy"), expected);
}

#[test]
fn scores_give_their_largest_class() {
    for scores in ["logits --class-axis 1", "last --class-axis -1"] {
        let words = format!("confusion scores.npz:labels scores.npz:{scores}");
        assert_saves(&words, Npy::read("expected/scored.npy"));
    }
    for (options, reason) in [
        ("", "for scores, give --class-axis"),
        (" --class-axis 4", "has no axis 4"),
        (" --class-axis 2", "the sizes do not match"),
        (" --class-axis 1 --classes 4", "the input has 3 classes"),
    ] {
        let words = format!("confusion scores.npz:labels scores.npz:logits{options}");
        assert_says(&twinops(&words).fails(), reason);
    }
}

#[test]
fn gather_picks_rows() {
    assert_saves("gather labels.npy rows.npy", Npy::of_i64(&[2], [2, 0]));
    assert_saves("gather dtypes/i8.npy rows.npy --batch-dims 1", Npy::of_i64(&[2], [2, 3]));
}

#[test]
fn hamming_counts_bits() {
    assert_saves("hamming cube.npy cube_fortran.npy", Npy::of_i64(&[], [0]));
    let words = "hamming expected/weight_counts.npy labels.npy";
    let [x, y] = ["expected/weight_counts.npy", "labels.npy"].map(|name| Npy::read(name).data);
    let distance = x.iter().zip(&y).map(|(x, y)| i64::from((x ^ y).count_ones())).sum();
    assert_saves(words, Npy::of_i64(&[], [distance]));
    assert_eq!(last_row(words), format!("i64 [8] on cpu: {distance} of 512 bits differ"));
}

#[test]
fn broadcast_takes_both_names_and_mixed_dtypes() {
    let differences = [-1, -3, -3, -3, -2, -2, -1, -1, 0, -2, -2, -2, -1, -1, 0, 0];
    assert_saves("broadcast subtract rows.npy predictions.npy", Npy::of_i64(&[2, 8], differences));
    for name in ["floor_divide", "FloorDiv"] {
        assert_saves(&format!("broadcast {name} rows.npy 2"), Npy::of_i64(&[2, 1], [-1, 0]));
    }
    let message = twinops("broadcast plus 1 2").rejects_usage();
    assert_says(&message, "add (Add)");
    assert_says(&message, "bitwise_xor (IntXor)");
}

#[test]
fn broadcast_takes_plain_numbers_on_either_side() {
    let bias = "model.safetensors:dense/bias:0";
    assert_eq!(last_row(&format!("broadcast subtract -1 {bias}")), "-11.0 -21.0 -31.0");
    assert_eq!(last_row(&format!("broadcast multiply {bias} -5e-1")), "-5.0 -10.0 -15.0");
    assert_eq!(last_row(&format!("broadcast minimum {bias} -inf")), "-inf -inf -inf");
    assert_eq!(last_row("broadcast add 9007199254740993 -2"), "9007199254740991");
}

#[test]
fn match_condition_needs_its_mode_and_eps() {
    let words = "broadcast MatchCondition model.safetensors:dense/bias:0 18";
    assert_eq!(last_row(&format!("{words} --mode 0 --eps 2")), "false true false");
    assert_eq!(last_row(&format!("{words} --mode 1 --eps 8")), "false false true");
    assert_says(&twinops(words).fails(), "needs --mode and --eps");
    assert_says(&twinops(&format!("{words} --mode 1")).rejects_usage(), "--eps");
    assert_says(&twinops("broadcast add 1 2 --mode 1 --eps 0").fails(), "not add");
}

#[test]
fn the_ops_errors_are_passed_on() {
    for (words, reason) in [
        ("confusion labels.npy predictions.npy", "-100 at position [4]"),
        ("gather rows.npy dtypes/i8.npy", "a tuple must not be longer"),
        ("histogram dtypes/f4.npy --bins 2", "inf at position [1, 1]"),
        ("histogram cube.npy --bins 2 --range 1 -1", "must run upward"),
        ("histogram cube.npy --bins 0", "at least one bin"),
        ("histogram cube.npy --bins 18446744073709551615", "past the limit"),
        ("broadcast add cube.npy labels.npy", "[2, 3, 4] and [8]"),
    ] {
        for device in DEVICES {
            assert_says(&twinops(words).on(device).fails(), reason);
        }
    }
}
