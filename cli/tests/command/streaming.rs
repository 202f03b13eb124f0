//! Inputs of many blocks. The files are sparse: zeros, but for a few elements.

use crate::rig::{assert_says, capped, npy_file, save, twinops};
use serde_json::json;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use tempfile::TempDir;

/// `values` are at positions in the file's order.
fn sparse(folder: &TempDir, name: &str, shape: &[u64], fortran: bool, values: &[(u64, i64)]) {
    let order = if fortran { "True" } else { "False" };
    let lens = shape.iter().map(|len| format!("{len},")).collect::<String>();
    let header = format!("{{'descr': '<i8', 'fortran_order': {order}, 'shape': ({lens})}}");
    let (header, mut file) =
        (npy_file(&header, &[]), File::create(folder.path().join(name)).unwrap());
    let offset = |index: u64| header.len() as u64 + 8 * index;
    file.write_all(&header).unwrap();
    file.set_len(offset(shape.iter().product())).unwrap();
    for &(index, value) in values {
        file.seek(SeekFrom::Start(offset(index))).unwrap();
        file.write_all(&value.to_le_bytes()).unwrap();
    }
}

#[test]
fn a_file_larger_than_memory() {
    let (folder, len) = (tempfile::tempdir().unwrap(), 26_000_000);
    sparse(&folder, "x.npy", &[len], false, &[(len - 1, 7)]);
    sparse(&folder, "y.npy", &[len], false, &[(5, 1)]);
    let json = |words| capped(words).within(&folder).json();
    assert_eq!(json("hamming x.npy y.npy")["distance"], 4);
    assert_eq!(json("histogram x.npy --bins 2")["counts"], json!([len - 1, 1]));
    assert_eq!(json("confusion x.npy y.npy")["support"][0], (len - 1) as f64);
}

#[test]
fn blocks_of_two_orders_line_up_while_the_classes_grow() {
    let (folder, [rows, columns]) = (tempfile::tempdir().unwrap(), [1500, 1600]);
    let by_rows = |value| [(3, 1), (1499 * columns + 1550, value)];
    sparse(&folder, "labels.npy", &[rows, columns], false, &by_rows(40));
    sparse(&folder, "weights.npy", &[rows, columns], false, &by_rows(9));
    sparse(
        &folder,
        "turned.npy",
        &[rows, columns],
        true,
        &[(3 * rows, 2), (1550 * rows + 1499, 70)],
    );
    let call = |words| twinops(words).within(&folder);

    let matrix = &call("confusion labels.npy turned.npy --weights weights.npy").json()["matrix"];
    assert_eq!(matrix.as_array().unwrap().len(), 71);
    assert_eq!([&matrix[0][0], &matrix[1][2], &matrix[40][70]], [0, 1, 9]);
    for words in [
        "confusion labels.npy turned.npy --classes 50",
        "confusion turned.npy turned.npy --classes 50",
    ] {
        assert_says(&call(words).fails(), "turned.npy: the class 70 at position [1499, 1550]");
    }
}

#[test]
fn an_archive_that_is_read_out_of_order() {
    let (folder, len) = (tempfile::tempdir().unwrap(), 1_100_000);
    sparse(&folder, "labels.npy", &[len], false, &[(7, 1)]);
    let mut scores = vec![0; 2 * 8 * len as usize];
    for sample in [7, len - 1] {
        scores[8 * (len + sample) as usize..][..8].copy_from_slice(&1f64.to_le_bytes());
    }
    let mut archive = zip::ZipWriter::new(File::create(folder.path().join("scores.npz")).unwrap());
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::STORE);
    archive.start_file("x.npy", stored).unwrap();
    let header = crate::rig::npy_header("<f8", &format!("2, {len}"));
    archive.write_all(&npy_file(&header, &scores)).unwrap();
    archive.finish().unwrap();

    let found = twinops("confusion labels.npy scores.npz --class-axis 0").within(&folder).json();
    assert_eq!(found["matrix"], json!([[len - 2, 1], [0, 1]]));
}

#[test]
fn a_block_without_finite_values_does_not_widen_the_range() {
    let (folder, len) = (tempfile::tempdir().unwrap(), 1 << 21);
    let values = std::iter::repeat_n(f64::NEG_INFINITY, len).chain([5.0, 7.0]);
    save(
        folder.path().join("x.npy"),
        "<f8",
        &format!("{},", len + 2),
        values.map(f64::to_le_bytes),
    );
    let found = twinops("histogram x.npy --bins 1 --finite").within(&folder).json();
    assert_eq!((&found["edges"], &found["underflow"]), (&json!([5.0, 7.0]), &json!(len)));
}

#[test]
fn blocks_line_up_across_axes_of_one() {
    let (folder, [rows, columns]) = (tempfile::tempdir().unwrap(), [1500, 1600]);
    sparse(&folder, "labels.npy", &[rows, 1, columns], false, &[(1499 * columns + 7, 1)]);
    sparse(&folder, "turned.npy", &[1, rows, columns, 1], true, &[(7 * rows + 1499, 2)]);
    let call = |words| twinops(words).within(&folder);
    assert_eq!(call("confusion labels.npy turned.npy").json()["matrix"][1], json!([0, 0, 1]));
    let message = call("confusion labels.npy turned.npy --classes 2").fails();
    assert_says(&message, "turned.npy: the class 2 at position [0, 1499, 7, 0]");
}
