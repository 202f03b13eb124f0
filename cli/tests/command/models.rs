//! `twinops histogram` on every tensor of a file.

use crate::rig::{DEVICES, Npy, answer, assert_says, scratch, twinops};
use safetensors::SafeTensors;
use serde_json::{Value, json};

#[test]
fn each_tensor_has_numpys_counts_and_edges() {
    let expected = answer("layers");
    for device in DEVICES {
        let found = twinops("histogram layers.safetensors").on(device).json();
        assert_eq!(found["failed"], json!({}));
        for (name, expected) in expected.as_object().unwrap() {
            let tensor = &found["tensors"][name];
            assert_eq!(&json!([tensor["counts"], tensor["edges"]]), expected, "{name} on {device}");
        }
    }
}

#[test]
fn each_tensor_is_in_each_output() {
    let call = || twinops("histogram layers.safetensors");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let (csv, svg) = (text(call().writes("-o", "x.csv")), text(call().writes("--plot", "x.svg")));
    let (printed, saved) = (call().prints(), call().writes("-o", "x.safetensors"));
    let (saved, mut all) = (SafeTensors::deserialize(&saved).unwrap(), Vec::new());
    for (name, expected) in answer("layers").as_object().unwrap() {
        let counts: Vec<i64> = serde_json::from_value(expected[0].clone()).unwrap();
        let tensor = saved.tensor(&format!("{name}.counts")).unwrap();
        assert_eq!(tensor.data(), Npy::of_i64(&[10], counts.clone()).data);
        assert_eq!(csv.lines().filter(|row| row.starts_with(name)).count(), 10);
        assert_says(&svg, name);
        assert_says(&printed, name);
        all.extend(counts);
    }
    assert_eq!(call().saves(), Npy::of_i64(&[8, 10], all));
}

#[test]
fn a_bad_tensor_is_reported_and_the_rest_are_delivered() {
    let (_folder, path) = scratch("out.npy", b"");
    let call = twinops("histogram flawed.npz --bins 2 --json -o").arg(&path);
    let [stdout, stderr] = call.exits_with(1);
    let found: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(found["tensors"]["good"]["counts"], json!([12, 12]));
    assert_says(found["failed"]["text"].as_str().unwrap(), "not '<U3'");
    assert_says(&stderr, "flawed.npz:nan: the data has NaN at position [1]");
    assert_says(&stderr, "no histogram for 2 of its 3 tensors");
    assert_eq!(Npy::read(path), Npy::of_i64(&[3, 2], [12, 12, -1, -1, -1, -1]));

    let found = twinops("histogram flawed.npz:nan --range 2 3").json();
    assert_eq!([&found["nan"], &found["underflow"], &found["overflow"]], [1, 1, 0]);
}
