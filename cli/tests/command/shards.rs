//! Models in several .safetensors files.

use crate::rig::{assert_says, fixture, folder_of, safetensors_file, twinops};
use serde_json::json;
use tempfile::TempDir;

const INDEX: &str = "m/model.safetensors.index.json";
const SHARDS: [&str; 2] = ["part-1-of-2.safetensors", "part-2-of-2.safetensors"];

fn shard(tensor: &str, [a, b]: [u8; 2]) -> Vec<u8> {
    let header = json!({ tensor: { "dtype": "U8", "shape": [2], "data_offsets": [0, 2] } });
    [safetensors_file(&header.to_string()), vec![a, b]].concat()
}

fn model(others: &[(&str, Vec<u8>)]) -> TempDir {
    let shards = SHARDS.map(|name| format!("m/{name}"));
    let own = [(&shards[0][..], shard("a", [1, 2])), (&shards[1], shard("b", [3, 4]))];
    folder_of(own.iter().chain(others).cloned())
}

fn index(files: [&str; 2]) -> (&'static str, Vec<u8>) {
    let index = json!({ "metadata": {}, "weight_map": { "a": files[0], "b": files[1] } });
    (INDEX, index.to_string().into())
}

#[test]
fn a_model_is_read_by_its_index_or_its_folder() {
    let clutter = [("m/loss.png", vec![]), ("m/copy.safetensors", shard("a", [0, 0]))];
    let (indexed, bare) = (model(&[&clutter[..], &[index(SHARDS)]].concat()), model(&[]));
    for (folder, input) in [(&indexed, INDEX), (&indexed, "m"), (&bare, "m/")] {
        let all = twinops(&format!("histogram {input} --bins 1")).within(folder).json();
        let edges = ["a", "b"].map(|name| &all["tensors"][name]["edges"]);
        assert_eq!(edges, [&json!([1.0, 2.0]), &json!([3.0, 4.0])]);
        let sum = twinops(&format!("broadcast add {input}:a {input}:b")).within(folder).json();
        assert_eq!(sum["values"], json!([4, 6]));
    }
}

#[test]
fn a_model_that_is_not_whole_is_refused() {
    for (other, reason) in [
        (index([SHARDS[0], "gone.safetensors"]), "the shard m/gone.safetensors"),
        (index([SHARDS[0], SHARDS[0]]), "puts the tensor \"b\" in \"part-1-of-2.safetensors\""),
        (index([SHARDS[0], "../x.safetensors"]), "outside the folder"),
        ((INDEX, b"{}".into()), "missing field `weight_map`"),
        (("m/x.safetensors", shard("b", [0, 0])), "the tensor \"b\" is in both"),
        (("m/a-1-of-3.safetensors", shard("c", [0, 0])), "only 1 of 3 shards"),
    ] {
        let folder = model(&[other]);
        assert_says(&twinops("histogram m").within(&folder).fails(), reason);
    }
    let folder = model(&[]);
    assert_says(&twinops("histogram m:c").within(&folder).fails(), "there is no tensor \"c\"");
}

#[test]
fn masks_beside_a_checkpoint_are_still_masks() {
    let mask = std::fs::read(fixture("depths/grey_1.png")).unwrap();
    let folder = model(&[("m/x.png", mask)]);
    let found = twinops("histogram m --bins 1").within(&folder).json();
    assert_eq!(found["counts"], json!([55]));
}
