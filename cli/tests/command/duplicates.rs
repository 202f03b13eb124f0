//! `twinops duplicates`, and the columns of hashes that it reads.

use crate::rig::{Call, DEVICES, assert_says, folder_of, scratch, twinops};
use serde_json::json;

fn with_table<T>(text: &str, words: &str, finish: impl FnOnce(Call) -> T) -> T {
    let (folder, _) = scratch("t.csv", text.as_bytes());
    finish(twinops(&format!("duplicates {words}")).within(&folder))
}

const PHOTOS: &str = "path,phash\na.jpg,ff00ff00ff00ff00\n=b.jpg,0123456789012345\nc.jpg,FF00FF00FF00FF03\nd.jpg,0123456789012344\ne.jpg,0\n";

#[test]
fn groups_and_pairs_go_by_their_ids() {
    for device in DEVICES {
        let run = |options| {
            with_table(PHOTOS, &format!("t.csv:phash --within 2 {options}"), |call| {
                call.on(device).json()
            })
        };
        assert_eq!(run("--id path")["groups"], json!([["a.jpg", "c.jpg"], ["=b.jpg", "d.jpg"]]));
        assert_eq!(
            [&run("--pairs")["pairs"], &run("--pairs")["distances"]],
            [&json!([[0, 2], [1, 3]]), &json!([2, 1])]
        );
    }
    let words = "t.csv:phash --within 1 --id t.csv:1";
    assert_eq!(
        with_table(PHOTOS, words, Call::prints),
        "2 of 5 codes are in 1 group, on cpu\n=b.jpg, d.jpg\n"
    );
    assert_eq!(
        with_table(PHOTOS, words, |call| call.writes("-o", "x.csv")),
        b"group,id\n0,'=b.jpg\n0,d.jpg\n"
    );
}

#[test]
fn hashes_as_people_keep_them() {
    let long = |last| format!("{}{last}", "ab".repeat(31));
    for text in [
        "fffffffffffffffe\n00000000000000a0\nffffffffffffffff\n".to_owned(),
        "\u{feff}hash\r\n0xfffffffffffffffe\r\n0xa0\r\n0xffffffffffffffff\r\n".to_owned(),
        "-2\n160\n18446744073709551615\n".to_owned(),
        "0000000000000010\n0000000000000099\n0000000000000011\n".to_owned(),
        ["fe", "00", "ff"].map(long).join("\n"),
    ] {
        let [stdout, notes] = with_table(&text, "t.csv --within 1 --json", |it| it.exits_with(0));
        assert_says(&stdout, r#""groups":[[0,2]]"#);
        assert_eq!(notes.is_empty(), !text.contains("hash"), "{notes}");
    }
    let headless = "x.png,fffffffffffffffe\ny.png,ffffffffffffffff\n";
    assert_eq!(
        with_table(headless, "t.csv:2 --within 1 --id 1", Call::json)["groups"],
        json!([["x.png", "y.png"]])
    );
}

#[test]
fn doubtful_hashes_are_refused() {
    for (text, words) in [
        ("h\n1.23457E+18\n", "rounded as a float"),
        ("h\n1234567890123456\n2234567890123456\n", "may be hex or decimal"),
        ("h\nabc\n-5\n", "line 3, column 1 (\"h\"): -5 is decimal"),
        ("h\n", "has no values"),
        ("h\nab\nxyz\n", "neither a hex string"),
        (
            "h\nffffffffffffffff\nffffffffffffffffffffffffffffffff\n",
            "has 16 digits, but another has 32",
        ),
    ] {
        assert_says(&with_table(text, "t.csv:h --within 1", Call::fails), words);
    }
    let message =
        with_table(PHOTOS, "t.csv:phash --within 64 --pairs --max-matches 9", Call::fails);
    assert_says(&message, "at least 10 matches, past the limit of 9");
}

#[test]
fn doubts_about_hashes_are_noted() {
    for (text, note) in [
        ("ff00ff00  a b.jpg\nff00ff01  c.jpg\n000000aa  d.jpg\n", "rows above line 2 are left out"),
        ("ff00ff0o\nff00ff01\n000000aa\n", "line 1 is taken for a header"),
        ("10110011\n10110010\n", "if they are strings of bits"),
    ] {
        assert_says(&with_table(text, "t.csv:1 --within 1", |it| it.exits_with(0))[1], note);
    }
}

#[test]
fn the_same_digits_are_never_two_hashes() {
    let folder = folder_of([
        ("hex.csv", "h\n12345678\nff00ff00\n"),
        ("digits.csv", "h\n12345678\n"),
        ("marked.csv", "0x12345678\n"),
        ("bare.csv", "ff00ff00\n"),
        ("ints.csv", "h\n305419896\n-1\n"),
    ]);
    let call = |words: &str| twinops(&format!("search {words} -k 1")).within(&folder);
    for words in
        ["hex.csv:h digits.csv:h", "digits.csv:h hex.csv:h", "hex.csv:h digits.csv:h ints.csv:h"]
    {
        assert_says(&call(words).fails(), "those of digits.csv:h may be hex or decimal");
    }
    for words in [
        "hex.csv:h marked.csv",
        "hex.csv:h bare.csv",
        "ints.csv:h marked.csv",
        "digits.csv:h digits.csv:h",
    ] {
        assert_eq!(call(words).json()["distances"], json!([[0]]), "{words}");
    }
}
