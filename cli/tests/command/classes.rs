//! What `confusion` takes for labels, predictions and weights.

use crate::rig::{DEVICES, assert_says, capped_at, save, scratch, twinops};
use serde_json::json;
use tempfile::TempDir;

/// A folder of f32 arrays, each with its name and shape.
fn floats(arrays: &[(&str, &str, &[f32])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, shape, values) in arrays {
        save(
            folder.path().join(name),
            "<f4",
            shape,
            values.iter().map(|value| value.to_le_bytes()),
        );
    }
    folder
}

#[test]
fn an_ignored_class_has_no_scores() {
    for (classes, ignored, iou) in [
        (["0", "1", "2"], "0", json!([null, 0.5, 1.0])),
        (["2", "0", "1"], "2", json!([0.5, 1.0, null])),
        (["void", "cat", "dog"], "void", json!([0.5, 1.0, null])),
        (["-1", "0", "1"], "-1", json!([null, 0.5, 1.0])),
    ] {
        let [void, a, b] = classes;
        let table =
            format!("t,p,w\n{void},{void},1\n{a},{a},1\n{a},{void},1\n{b},{b},1\n{b},{b},1\n");
        let (folder, _) = scratch("x.csv", table.as_bytes());
        for weights in ["", " --weights x.csv:w"] {
            let words = format!("confusion x.csv:t x.csv:p --json --ignore {ignored}{weights}");
            let [stdout, _] = twinops(&words).within(&folder).exits_with(0);
            let found: serde_json::Value = serde_json::from_str(&stdout).unwrap();
            assert_eq!(found["iou"], iou, "{words}");
            assert_eq!([&found["macro"]["iou"], &found["accuracy"]], [0.75, 0.75], "{words}");
        }
    }
}

#[test]
fn an_ignored_class_that_is_predicted_keeps_its_column() {
    let (folder, _) = scratch("x.csv", b"t,p\n1,1\n1,40\n");
    let printed = twinops("confusion x.csv:t x.csv:p --ignore 40").within(&folder).prints();
    assert_says(&printed, "[1]  [40]\n[1]     1     1\n");
}

#[test]
fn whole_floats_are_classes_and_axes_of_one_do_not_count() {
    let folder = floats(&[
        ("column.npy", "4, 1", &[0.0, 1.0, 1.0, -1.0]),
        ("flat.npy", "4,", &[0.0, 1.0, -0.0, 1.0]),
        ("weights.npy", "1, 4, 1", &[2.0, 3.0, 4.0, f32::NAN]),
        ("scores.npy", "4, 2", &[1.0, 0.5, 0.0, 0.5, 1.0, 0.5, 0.0, 0.0]),
        ("square.npy", "2, 2", &[0.0; 4]),
    ]);
    let call = |words| twinops(&format!("confusion column.npy {words}")).within(&folder);
    for device in DEVICES {
        for (words, matrix) in [
            ("flat.npy --ignore -1", json!([[1, 0], [1, 1]])),
            ("scores.npy --class-axis -1 --ignore -1.0", json!([[1, 0], [1, 1]])),
            ("flat.npy --ignore -1 --weights weights.npy", json!([[2.0, 0.0], [4.0, 3.0]])),
        ] {
            assert_eq!(call(words).on(device).json()["matrix"], matrix, "{words} on {device}");
        }
    }
    assert_says(&call("square.npy").fails(), "the sizes do not match");
    assert_says(&call("scores.npy").fails(), "give --class-axis");
    for words in ["flat.npy", "flat.npy --classes 2"] {
        let message = call(words).fails();
        assert_says(&message, "-1 at position [3, 0] is negative; to drop it, add --ignore -1");
    }
}

#[test]
fn a_fraction_is_named_where_it_is() {
    let folder = floats(&[
        ("whole.npy", "2,", &[0.0, 1.0]),
        ("half.npy", "1, 2", &[0.0, 0.5]),
        ("nan.npy", "2,", &[f32::NAN, 1.0]),
    ]);
    for device in DEVICES {
        for (inputs, reason) in [
            ("whole.npy half.npy", "half.npy: 0.5 at position [0, 1] is not a class"),
            ("nan.npy whole.npy --classes 2 --weights whole.npy", "nan.npy: NaN at position [0]"),
        ] {
            let call = twinops(&format!("confusion {inputs}")).within(&folder);
            assert_says(&call.on(device).fails(), reason);
        }
    }
}

#[test]
fn a_weight_that_is_not_finite_is_noted() {
    for weight in ["NaN", "-inf"] {
        let (folder, _) = scratch("x.csv", format!("t,w\n0,1\n1,{weight}\n1,inf\n").as_bytes());
        let call = twinops("confusion x.csv:t x.csv:t --weights x.csv:w").within(&folder);
        let [_, notes] = call.exits_with(0);
        assert_says(&notes, &format!(r#"the weight at line 3, column 2 ("w") is {weight}"#));
    }
}

#[test]
fn a_large_matrix_is_held_once() {
    // It takes 128 MB, and the weights come in two blocks.
    let (folder, len) = (tempfile::tempdir().unwrap(), (1 << 21) + 1);
    let shape = format!("{len},");
    save(folder.path().join("x.npy"), "<u2", &shape, vec![3999u16.to_le_bytes(); len]);
    save(folder.path().join("w.npy"), "<f8", &shape, vec![2f64.to_le_bytes(); len]);
    for (weights, sum) in [("", len), (" --weights w.npy", 2 * len)] {
        let call = capped_at(245_000, &format!("confusion x.npy x.npy --classes 4000{weights}"));
        assert_says(&call.within(&folder).prints(), &format!("[3999]  {sum}\n"));
    }
}
