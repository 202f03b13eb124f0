//! `twinops scores` and `twinops calibrate`

use crate::rig::{DEVICES, assert_says, folder_of, save, twinops};
use serde_json::json;

const PETS: &str =
    "label,cat,dog,<b>\ncat,0.5,0.5,0\ndog,0.5,0.25,0.25\n<b>,0,0.25,0.75\ndog,0,1,0\n";

#[test]
fn columns_of_scores_go_with_the_names() {
    let folder = folder_of([("t.csv", PETS), ("names.txt", "cat\ndog\n<b>\n")]);
    let call = || {
        twinops("scores t.csv:label t.csv:2 t.csv:3 t.csv:4 --names names.txt --top-k 1,2 --probabilities --bins 2").within(&folder)
    };
    for device in DEVICES {
        let found = call().on(device).json();
        assert_eq!(found["roc_auc"], json!([2.5 / 3.0, 0.625, 1.0]));
        assert_eq!(found["average_precision"], json!([0.5, 0.75, 1.0]));
        assert_eq!(found["top_k_accuracy"], json!({"1": 0.75, "2": 1.0}));
        assert_eq!(found["calibration_error"], 0.0625);
    }
    assert_says(
        &String::from_utf8(call().writes("--plot", "x.svg")).unwrap(),
        "&lt;b&gt;: ROC-AUC 1.0000",
    );
    assert!(call().writes("--plot", "x.png").starts_with(b"\x89PNG"));
    assert_says(
        &String::from_utf8(call().writes("-o", "x.csv")).unwrap(),
        "\ndog,2,0.625,0.75,0.625,0.625,0.75,0.75\n",
    );
}

#[test]
fn nothing_about_the_scores_is_guessed() {
    let folder = folder_of([("t.csv", "y,name,s\n0,a,40\n1,b,41\n0,a,42\n1,b,43\n1,b,44\n")]);
    let call = |words: &str| twinops(&format!("scores {words}")).within(&folder);
    assert_eq!(call("t.csv:y t.csv:s").json()["roc_auc"], json!([5.0 / 6.0]));
    assert_eq!(call("t.csv:name t.csv:s --positive a").json()["roc_auc"], json!([1.0 / 6.0]));
    assert_eq!(call("t.csv:y t.csv:s --positive 0").json()["roc_auc"], json!([1.0 / 6.0]));
    assert_says(
        &call("t.csv:y t.csv:s --probabilities").fails(),
        "at position [0] is not a probability",
    );
    assert_says(&call("t.csv:name t.csv:s").fails(), "say with --positive");
    assert_says(&call("t.csv:y t.csv:s --positive 7").fails(), "no label is \"7\"");
    assert_says(&call("t.csv:y t.csv:s --top-k 1").fails(), "--top-k needs");
    assert_says(&call("t.csv:name t.csv:s --positive c").fails(), "no label is \"c\"");
    assert_says(&call("t.csv:s t.csv:y").fails(), "line 2, column 3 (\"s\"): \"40\" is no class");
}

#[test]
fn a_note_says_that_the_areas_of_several_classes_take_no_softmax() {
    let folder = folder_of([("t.csv", PETS)]);
    let notes = |words: &str| {
        twinops(&format!("scores t.csv:label {words}")).within(&folder).exits_with(0)[1].clone()
    };
    assert_says(&notes("t.csv:cat t.csv:dog t.csv:<b> --logits"), "are of their softmax");
    assert_eq!(notes("t.csv:cat --positive cat --logits"), "");
}

#[test]
fn headers_name_the_classes() {
    let folder = folder_of([("t.csv", PETS), ("names.txt", "dog\ncat\n<b>\n")]);
    let call = |more: &str| {
        twinops(&format!("scores t.csv:label t.csv:cat t.csv:dog t.csv:<b> {more}")).within(&folder)
    };
    assert_eq!(call("--top-k 3").json()["roc_auc"], json!([2.5 / 3.0, 0.625, 1.0]));
    assert_says(&call("--names names.txt").fails(), "\"cat\" stands where --names has \"dog\"");
}

#[test]
fn labels_are_read_as_for_a_confusion_matrix() {
    let lines = "{\"y\": \"a\", \"p\": [1, 0]}\n{\"y\": \"b\", \"p\": [0, 1]}\n";
    let folder = folder_of([
        ("gap.csv", "y,s\nspam,0.9\n,0.8\nham,0.1\n"),
        ("y.csv", "id,y\n1,spam\n2,Spam\n3,ham\n"),
        ("s.csv", "id,s\n3,0.1\n2,0.8\n1,0.9\n"),
        ("t.jsonl", lines),
    ]);
    let call = |words: &str| twinops(&format!("scores {words}")).within(&folder);
    assert_says(&call("gap.csv:y gap.csv:s --positive spam").fails(), "the cell is empty");
    let notes = String::from_utf8(call("y.csv:y s.csv:s --positive spam").finishes().stderr);
    for words in ["sort both tables alike", "look alike"] {
        assert_says(notes.as_ref().unwrap(), words);
    }
    assert_eq!(call("t.jsonl:y t.jsonl:p.1 --positive b").json()["roc_auc"], json!([1.0]));
}

#[test]
fn batches_are_calibrated_together() {
    let folder = tempfile::tempdir().unwrap();
    save(folder.path().join("a.npy"), "<f4", "2, 2", [1f32, -8.0, 2.0, 0.0].map(f32::to_le_bytes));
    save(folder.path().join("b.npy"), "<f4", "1, 2", [-3f32, 4.0].map(f32::to_le_bytes));
    let call =
        |words: &str| twinops(&format!("calibrate . --percentile 50 {words}")).within(&folder);
    for device in DEVICES {
        let [whole, channels] = ["--bits 16", "--channel-axis -1"]
            .map(|words| call(words).on(device).json()["tensors"]["."].clone());
        assert_eq!(
            [&whole["max"], &whole["percentile"], &whole["entropy"]],
            [&json!([8.0]), &json!([2.5]), &json!([null])]
        );
        assert_eq!(
            [&channels["max"], &channels["percentile"]],
            [&json!([3.0, 8.0]), &json!([2.0, 4.0])]
        );
    }
    assert_says(&call("--channel-axis 0").fails(), "does not have 2 channels");
    assert_says(&call("--channel-axis 2").fails(), "has no axis 2");
}

#[test]
fn a_column_is_known_by_its_header_however_it_is_chosen() {
    let folder = folder_of([
        ("p.csv", "0,1,2,y,z\n.8,.1,.1,0,1\n.1,.8,.1,1,2\n.1,.1,.8,2,3\n"),
        ("k.csv", "y,a,b\n0,.9,.1\n1,.2,.8\n"),
        ("ab.txt", "a\nb\n"),
        ("abc.txt", "a\nb\nc\n"),
        ("123.txt", "1\n2\n3\n"),
    ]);
    save(folder.path().join("y.npy"), "|u1", "3,", [[0], [1], [2]]);
    let call = |words: &str| twinops(&format!("scores {words} --json")).within(&folder);
    for (words, classes) in [
        ("p.csv:y p.csv:0 p.csv:1 p.csv:2", ["0", "1", "2"]),
        ("p.csv:y p.csv:2 p.csv:1 p.csv:0", ["2", "1", "0"]),
        ("y.npy p.csv:2 p.csv:0 p.csv:1", ["2", "0", "1"]),
        ("p.csv:y p.csv:0 p.csv:1 p.csv:2 --names abc.txt", ["a", "b", "c"]),
        ("p.csv:z p.csv:0 p.csv:1 p.csv:2 --names 123.txt", ["1", "2", "3"]),
        ("p.csv:y p.csv:0 p.csv:1 p.csv:2 --names 123.txt", ["1", "2", "3"]),
    ] {
        let [stdout, notes] = call(words).exits_with(0);
        let found: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(
            [&found["classes"], &found["roc_auc"]],
            [&json!(classes), &json!([1.0, 1.0, 1.0])],
            "{words}"
        );
        assert_says(&notes, "\"1\" is taken for the header of column 2, not for a position");
    }
    for (words, reason) in [
        ("p.csv:y p.csv:1 p.csv:2 p.csv:3", "p.csv:2 and p.csv:3 are the same column"),
        ("k.csv:y k.csv:a ./k.csv:2", "are the same column"),
        ("k.csv:y k.csv:3 k.csv:2 --names ab.txt", "\"b\" stands where --names has \"a\""),
        ("k.csv:y k.csv:a --names ab.txt", "\"a\" stands where --names has \"b\""),
        ("p.csv:y p.csv:2 p.csv:1 p.csv:0 --names abc.txt", "\"2\" stands where"),
        ("p.csv:z p.csv:0 p.csv:1 p.csv:2", "list the names of the scores' classes with --names"),
        ("p.csv:z p.csv:0 p.csv:1 p.csv:2 --names abc.txt", "nor is it in --names"),
    ] {
        assert_says(&call(words).fails(), reason);
    }
}

#[test]
fn calibration_says_why_values_are_left_out() {
    let folder = folder_of([("t.csv", "1e300\n1e299\n1\n")]);
    let [_, notes] = twinops("calibrate t.csv").within(&folder).exits_with(0);
    assert_says(&notes, "past the range of f32 are left out: 2");
}
