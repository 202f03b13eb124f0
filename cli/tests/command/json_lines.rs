//! JSON Lines, and tables that are gzipped or long.

use crate::rig::{assert_says, fixture, folder_of, scratch, twinops};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use std::io::Write;

fn gzipped(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn keys_are_columns() {
    let text = "{\"t\": \"c\\u00e1t\", \"m\": {\"p\": \"dog\"}, \"w\": 2, \"x\": [1]}\n\n\
                {\"w\": 5e-1, \"m\": {\"p\": \"# x\"}, \"t\": \"dog\"}";
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    for (name, file) in [
        ("x.jsonl", text.as_bytes().to_vec()),
        ("x.NDJSON", windows.into_bytes()),
        ("x.jsonl.gz", gzipped(text.as_bytes())),
    ] {
        let call = twinops(&format!("confusion {name}:t {name}:m.p --weights {name}:w"));
        let found = call.within(&scratch(name, &file).0).json();
        assert_eq!(found["classes"], json!(["# x", "c\u{e1}t", "dog"]));
        assert_eq!(found["matrix"], json!([[0.0, 0.0, 0.0], [0.0, 0.0, 2.0], [0.5, 0.0, 0.0]]));
    }
}

#[test]
fn faults_are_placed_and_gaps_noted() {
    for (words, second_line, status, reason) in [
        ("histogram x.jsonl:a", r#"{"a": null}"#, 0, "left out: 1, the first on line 2"),
        (
            "confusion x.jsonl:a x.jsonl:b",
            r#"{"b": 1}"#,
            1,
            r#"line 2, key "a": the cell is empty"#,
        ),
        ("confusion x.jsonl:a x.jsonl:b", r#"{"a": [1]}"#, 1, r#"line 2: "a" holds a list"#),
        ("histogram x.jsonl:a", r#"{"a": "nan"}"#, 1, r#"NaN at line 2, key "a""#),
        ("histogram x.jsonl:a", r#"{"a": NaN}"#, 1, "JSON has no NaN"),
        ("histogram x.jsonl:a", r#"{"a": 1"#, 1, "line 2: not one JSON object"),
        ("histogram x.jsonl:a", "[1]", 1, "line 2: not one JSON object"),
        ("histogram x.jsonl:c", "", 1, "there is no key \"c\"; the first lines have\n  a\n  b"),
        ("histogram x.jsonl", "", 1, "choose a key"),
    ] {
        let (folder, _) =
            scratch("x.jsonl", format!("{{\"a\":1,\"b\":0}}\n{second_line}\n").as_bytes());
        assert_says(&twinops(words).within(&folder).exits_with(status)[1], reason);
    }
}

#[test]
fn ids_are_compared_with_a_tables() {
    let lines = "{\"id\":2,\"v\":1}\n{\"id\":1,\"v\":0}\n";
    let folder = folder_of([("x.jsonl", lines), ("y.csv", "id,v\n1,0\n2,1\n")]);
    let [_, notes] = twinops("confusion x.jsonl:v y.csv:v").within(&folder).exits_with(0);
    assert_says(&notes, r#""id" has "2" on line 1 of x.jsonl and "1" on line 2 of y.csv"#);
}

#[test]
fn a_gzipped_table_reads_as_the_plain_one() {
    let plain = std::fs::read(fixture("pets.csv")).unwrap();
    let whole = [gzipped(&plain[..30]), gzipped(&plain[30..])].concat();
    let folder = folder_of([("x.csv.gz", &whole[..]), ("cut.csv.gz", &whole[..whole.len() - 3])]);
    assert_eq!(
        twinops("confusion x.csv.gz:truth x.csv.gz:3").within(&folder).json(),
        twinops("confusion pets.csv:truth pets.csv:3").json()
    );
    assert_says(&twinops("histogram cut.csv.gz:4").within(&folder).fails(), "cut.csv.gz: ");
}

#[test]
fn a_long_column_keeps_its_values_when_its_kind_changes() {
    // Enough to leave memory, and to pass the classes that are listed.
    let rows = String::from_iter((0..600_000).map(|row| format!("{}\n", row % 5000)));
    let folder = folder_of([("ints.csv", rows.clone()), ("reals.csv", rows + "0.5\n7\n")]);
    let call = |words| twinops(words).within(&folder);
    assert_eq!(call("histogram reals.csv --bins 2").json()["counts"], json!([300_002, 300_000]));
    let printed = call("confusion ints.csv ints.csv --classes 5000").prints();
    let is_right = |line: &&str| line.ends_with("1.0000      120");
    assert_eq!(printed.lines().filter(is_right).count(), 5000);
}

#[test]
fn a_row_past_the_limit_is_called_so() {
    let long = format!("{{\"y\": 1, \"text\": \"{}\"}}\n", "a".repeat(5 << 20));
    for text in [long.clone(), format!("{{\"y\": 0}}\n{long}")] {
        let folder = folder_of([("t.jsonl", text)]);
        let message = twinops("bincount t.jsonl:y").within(&folder).fails();
        assert_says(&message, "past the limit of 4194304 bytes\n");
    }
}
