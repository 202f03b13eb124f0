//! `twinops search`

use crate::rig::{Call, DEVICES, answer, assert_says, twinops};
use serde_json::json;

fn search(codes: &str, queries: &str, k: usize) -> Call {
    twinops(&format!(
        "search embeddings.safetensors:{codes} embeddings.safetensors:{queries} -k {k}"
    ))
}

#[test]
fn signs_and_packed_bits_find_numpys_neighbours() {
    let expected = answer("nearest");
    for device in DEVICES {
        for codes in ["codes", "packed"] {
            let found = search(codes, "queries", 4).on(device).json();
            assert_eq!(
                [&found["ids"], &found["distances"]],
                [&expected["ids"], &expected["distances"]]
            );
        }
    }
    assert_eq!(search("codes", "one", 4).json()["ids"], json!([expected["ids"][0]]));
}

#[test]
fn too_few_codes_leave_gaps() {
    assert_says(&search("queries", "one", 4).prints(), ")  -\n");
    let saved = search("queries", "one", 4).writes("-o", "out.csv");
    assert!(saved.starts_with(b"query,rank,id,distance\n0,0,0,0\n"));
    assert!(saved.ends_with(b"\n0,3,-1,2147483647\n"));
}

#[test]
fn codes_must_be_rows_of_one_length() {
    let message = twinops("search embeddings.safetensors:codes weights.npy").fails();
    assert_says(&message, "has codes of 20 bits, but weights.npy has codes of 8");
    let message = twinops("search dtypes/i1.npy dtypes/u1.npy").fails();
    assert_says(&message, "dtypes/i1.npy has codes of i8, but dtypes/u1.npy has codes of u8");
    assert_says(&search("one", "one", 1).fails(), "must have two axes");
    assert_says(&twinops("search dtypes/u1.npy cube.npy").fails(), "must have one or two axes");
}
