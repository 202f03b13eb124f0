//! `twinops search`

use crate::rig::{
    Call, DEVICES, answer, assert_says, capped, npy_file, npy_header, save, scratch, twinops,
};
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

#[test]
fn radii_similarities_masks_and_several_files() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = |name: &str, values: &[u8]| {
        save(
            folder.path().join(name),
            "|u1",
            &format!("{},", values.len()),
            values.iter().map(|&byte| [byte]),
        )
    };
    bytes("a.npy", &[0b1111, 0b0001]);
    bytes("b.npy", &[0b0111, 0, 0b0111]);
    bytes("q.npy", &[0b0111, 0b1000_0000]);
    bytes("mask.npy", &[1, 1, 0, 1, 1]);
    for (options, expected) in [
        ("-k 2", json!({"ids": [[2, 4], [3, 1]], "distances": [[0, 0], [1, 2]]})),
        (
            "--within 1 --allowed mask.npy",
            json!({"limits": [0, 2, 3], "ids": [4, 0, 3], "distances": [0, 1, 1]}),
        ),
        ("--tanimoto -k 1", json!({"ids": [[2], [0]], "similarities": [[1.0], [0.0]]})),
        (
            "--at-least 0.75",
            json!({"limits": [0, 3, 3], "ids": [2, 4, 0], "similarities": [1.0, 1.0, 0.75]}),
        ),
    ] {
        for device in DEVICES {
            let mut found = twinops(&format!("search a.npy b.npy q.npy {options}"))
                .within(&folder)
                .on(device)
                .json();
            found.as_object_mut().unwrap().remove("device");
            assert_eq!(found, expected, "{options}");
        }
    }
    assert_says(
        &twinops("search a.npy b.npy q.npy --within 8 --max-matches 9").within(&folder).fails(),
        "at least 10 matches",
    );
}

#[test]
fn rescoring_ranks_a_shortlist_by_its_values() {
    let folder = tempfile::tempdir().unwrap();
    let floats = |name: &str, shape, values: &[f32]| {
        save(folder.path().join(name), "<f4", shape, values.iter().map(|it| it.to_le_bytes()))
    };
    floats("a.npy", "2, 2", &[1.0, 1.0, -9.0, -9.0]);
    floats("b.npy", "2, 2", &[2.0, 3.0, 99.0, -1.0]);
    floats("q.npy", "2,", &[1.0, 2.0]);
    let best = |options| {
        twinops(&format!("search a.npy b.npy q.npy -k 1 {options}")).within(&folder).json()
    };
    assert_eq!(best("--rescore 2")["scores"], json!([[8.0]]));
    assert_eq!(best("--rescore 3")["ids"], json!([[3]]));
    assert_eq!(best("--rescore 9 --metric l2")["ids"], json!([[0]]));
}

#[cfg(target_os = "linux")]
#[test]
fn codes_larger_than_memory_stream_through() {
    use std::io::Write;
    const ROWS: u64 = 10 << 20;
    let header = npy_file(&npy_header("|u1", &format!("{ROWS}, 32")), &[]);
    let (folder, path) = scratch("codes.npy", &header);
    let mut file = std::fs::File::options().append(true).open(path).unwrap();
    file.set_len(header.len() as u64 + 32 * (ROWS - 1)).unwrap();
    file.write_all(&[255; 32]).unwrap();
    save(folder.path().join("q.npy"), "|u1", "32,", [[254]; 32]);
    let found = capped("search codes.npy q.npy -k 2").within(&folder).json();
    assert_eq!(found["ids"], json!([[ROWS - 1, 0]]));
}

#[test]
fn the_limit_on_candidates_names_rescore() {
    let inputs = "embeddings.safetensors:codes embeddings.safetensors:queries";
    let call = |factor: usize| twinops(&format!("search {inputs} -k 1 --rescore {factor}"));
    call(65536).prints();
    for factor in [0, 65537] {
        assert_says(&call(factor).fails(), &format!("--rescore {factor} times -k 1"));
    }
}
