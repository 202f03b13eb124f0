//! `twinops search`

use crate::rig::{Call, DEVICES, answer, assert_says, save, twinops};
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

#[test]
fn a_list_of_hashes_is_a_list_of_codes() {
    let folder = tempfile::tempdir().unwrap();
    let hashes = |name: &str, shape, hashes: &[u64]| {
        save(folder.path().join(name), "<u8", shape, hashes.iter().map(|hash| hash.to_le_bytes()));
    };
    hashes("list.npy", "3,", &[0, u64::MAX, 3]);
    hashes("column.npy", "3, 1", &[0, u64::MAX, 3]);
    hashes("one.npy", "", &[3]);
    for codes in ["list", "column"] {
        let search =
            |queries| twinops(&format!("search {codes}.npy {queries}.npy -k 2")).within(&folder);
        for (queries, device) in ["list", "column"].into_iter().zip(DEVICES.iter().cycle()) {
            let found = search(queries).on(device).json();
            assert_eq!(found["ids"], json!([[0, 2], [1, 2], [2, 0]]));
            assert_eq!(found["distances"], json!([[0, 2], [0, 62], [0, 2]]));
        }
        assert_eq!(search("one").json()["ids"], json!([[2, 0]]));
    }
}

#[test]
fn quantized_embeddings_are_noted() {
    let (folder, values) = (tempfile::tempdir().unwrap(), [-90, 12, 40, 77, -3, 5]);
    save(folder.path().join("narrow.npy"), "|i1", "2, 3", values.map(i8::to_le_bytes));
    save(
        folder.path().join("wide.npy"),
        "<i8",
        "2, 3",
        values.map(|it| i64::from(it).to_le_bytes()),
    );
    for (name, bits) in [("narrow.npy", 24), ("wide.npy", 192)] {
        let [_, notes] = twinops("search").arg(name).arg(name).within(&folder).exits_with(0);
        assert_says(&notes, &format!("packed bits, {bits} to a code"));
    }
    twinops("search dtypes/i8.npy dtypes/i8.npy").prints();
}
