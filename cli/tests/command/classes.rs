//! What `confusion` takes for labels, predictions and weights.

use crate::rig::{DEVICES, assert_says, capped_at, folder_of, save, scratch, twinops};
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

/// Its stderr, with `text` as the file t.txt.
fn remarks(options: &str, text: &str, status: i32) -> String {
    let folder = folder_of([("y.csv", "0\n1\n2\n"), ("t.txt", text)]);
    let [_, stderr] =
        twinops(&format!("confusion y.csv y.csv {options}")).within(&folder).exits_with(status);
    stderr
}

#[test]
fn a_map_is_not_misread() {
    for header in ["new,old", "class,id", "trainId,id", "new_class,old_class"] {
        assert_says(&remarks("--map t.txt", &format!("{header}\n0,1\n"), 1), "seems backwards");
    }
    for header in ["old,new", "id,class", "id,trainId", "class,new_class", "to,from", "a,b"] {
        assert_eq!(remarks("--map t.txt", &format!("{header}\n0,1\n"), 0), "", "{header}");
    }
    assert_says(&remarks("--map t.txt", "1-2,0\n0,2\n", 1), "\"1-2\" is no label or colour");
    assert_says(&remarks("--map t.txt", "l,0\n0,2\n", 0), "line 1 is taken for a header");
    assert_says(&remarks("--map t.txt", "804080,0\n000000,1\n", 0), "put # before each");
}

#[test]
fn names_are_one_to_a_line() {
    for text in [
        "names:\n  0: a\n  1: b\n",
        "nc: 3\nnames: [a, b, c]\n",
        "[\n\"a\",\n\"b\"\n]\n",
        "[\"a\", \"b\"]",
    ] {
        assert_says(&remarks("--names t.txt", text, 1), "JSON or YAML");
    }
    assert_says(&remarks("--names t.txt", "road,sky,car\n", 1), "all on one line");
    assert_eq!(remarks("--names t.txt", "[UNK]\ntench, Tinca tinca\nb\n", 0), "");
    assert_says(&remarks("--names t.txt", "a\nb\na\n", 0), "\"a\" is the name of more than one");
    assert_says(&remarks("--names t.txt --ignore a", "a\nb\na\n", 1), "both class 0 and class 2");
}
