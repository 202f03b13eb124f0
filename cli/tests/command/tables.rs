//! Columns of tables, as people save them.

use crate::rig::{assert_says, capped, fixture, scratch, twinops};
use serde_json::{Value, json};

/// The JSON and the notes.
fn read(words: &str, table: impl AsRef<[u8]>) -> (Value, String) {
    let (folder, _) = scratch("x.csv", table.as_ref());
    let [stdout, stderr] = twinops(words).arg("--json").within(&folder).exits_with(0);
    (serde_json::from_str(&stdout).unwrap(), stderr)
}

fn refusal(words: &str, table: impl AsRef<[u8]>) -> String {
    twinops(words).within(&scratch("x.csv", table.as_ref()).0).fails()
}

#[test]
fn untidy_tables_read_as_the_clean_one() {
    let clean = std::fs::read_to_string(fixture("pets.csv")).unwrap();
    let european = clean.replace(',', ";").replace('.', ",");
    let each_line = |edit: fn(&str) -> String| clean.lines().map(edit).collect::<String>();
    let utf16 = "\u{feff}".to_owned() + &clean.replace(',', "\t").replace('\n', "\r\n");
    let texts = [
        clean.clone(),
        european.clone(),
        format!("sep=;\r\n{european}"),
        format!("\u{feff}Results, March;;;\n;;;\n{european};;;\n"),
        format!("Results\n\n# Exported today\n{clean}\n  \n"),
        clean.replace('\n', "\r"),
        clean.replace("\n3", "\n\n,,,\n3").trim_end().to_owned(),
        clean.replace("truth", "Truth ").replace("cat,dog", " cat , \"dog\""),
        clean.replace(',', " "),
        format!("The truth and a guess for each pet\n\n{}", clean.replace(',', "   ")),
        format!("# Exported today\n# {}# the end\n", clean.replace(',', " ")),
        each_line(|line| format!("  {} \r\n\r\n", line.replace(',', "  "))),
        each_line(|line| format!("\"{}\"\n", line.replace(',', "\" \""))),
        each_line(|line| format!("{line},\r\n")),
        each_line(|line| format!("\"{}\"\r\n", line.replace(',', "\",\""))),
    ];
    let utf16 = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_elsewhere = [b"\xe9", clean.as_bytes()].concat();
    for table in texts.map(String::into_bytes).into_iter().chain([utf16, latin_elsewhere]) {
        for columns in
            ["x.csv:truth x.csv:guess --weights x.csv:weight", "x.csv:2 x.csv:3 --weights x.csv:4"]
        {
            let (found, notes) = read(&format!("confusion {columns}"), &table);
            let expected = json!([[2.0, 0.0, 0.0], [0.0, 1.5, 3.75], [0.0, 1.25, 1.5]]);
            assert_eq!((&found["matrix"], &notes[..]), (&expected, ""), "{}", table.escape_ascii());
            assert_eq!(found["classes"], json!(["bird", "cat", "dog"]));
        }
    }
}

#[test]
fn a_header_is_told_from_data() {
    for (column, table) in [
        ("", "1.5\n2\n"),
        ("", "size\n1,5\n2\n"),
        (":size", "size\n1,5\n2\n"),
        (":size", "# size,age\n1.5,3\n2,4\n"),
        (":2", "a.png,1.5\nb.png,2\n"),
        (":2", "7;1,5\n8;2\n"),
        (":2024", "size,2024\n3,1.5\n4,2\n"),
        (":2", "a,b\n# x,1.5\ny,2\n"),
        (":3", "Exported,2024\na,b,c\n1,1,1.5\n1,1,2\n"),
        ("", "Results\nsize\n1.5\n2\n"),
        (":1", "Results\n\nsize\n1.5\n2\n"),
        (":1", "1.5 7\n  2 8\n"),
        (":1", "1,5 7,25\n2 8,5\n"),
        (":2", "\"a b.png\" 1.5\nc.png 2\n"),
        (":b", "# a b\n1e0 1.5e0\n2e0 2e0\n"),
        (":1", "Results of March\nmy size\n1.5\n2\n"),
        (":0", ",0\n0,1.5\n1,2\n"),
    ] {
        let (found, _) = read(&format!("broadcast copy 0 x.csv{column}"), table);
        assert_eq!(found["values"], json!([1.5, 2.0]), "{table}");
    }
}

#[test]
fn classes_are_numbers_or_shared_names() {
    for (options, table, classes, matrix) in [
        ("", "a,b\n1.0,1\n0.0,TRUE\n", json!([0, 1]), json!([[0, 1], [0, 1]])),
        ("", "a,b\nyes,no\nyes,yes\n", json!(["no", "yes"]), json!([[0, 0], [1, 1]])),
        ("", "a,b\n\u{e9},e\u{301}\n", json!(["\u{e9}"]), json!([[1]])),
        ("", "a,b\n-1,1\n1.0,1\n", json!(["-1", "1"]), json!([[0, 1], [0, 1]])),
        (" --ignore -1", "a,b\n-1,1\n1,1\n", json!([0, 1]), json!([[0, 0], [0, 1]])),
        (" --ignore 0", "a,b\n0,7\n7,20002\n", json!(["7", "20002"]), json!([[0, 1], [0, 0]])),
        (" --ignore void", "a,b\nvoid,x\nx,x\n", json!(["x"]), json!([[1]])),
        (
            "",
            "a,b\n10,9\n9,other\n",
            json!(["9", "10", "other"]),
            json!([[0, 0, 1], [1, 0, 0], [0, 0, 0]]),
        ),
    ] {
        let (found, _) = read(&format!("confusion x.csv:a x.csv:b{options}"), table);
        assert_eq!((&found["classes"], &found["matrix"]), (&classes, &matrix), "{table}");
    }
}

#[test]
fn tagged_text_is_split_at_its_spaces() {
    let text = "Ada PER PER\n\" O O\nsang  O O\n, O O\n\n# O O\nOslo LOC PER\n\" O O\n";
    let (found, notes) = read("confusion x.csv:2 x.csv:3", text);
    assert_eq!((&found["matrix"], &notes[..]), (&json!([[0, 0, 1], [0, 5, 0], [0, 0, 1]]), ""));
    let (found, _) = read("confusion x.csv:1 x.csv:2", "cat cat\ncat dog\ndog dog\n");
    assert_eq!(found["matrix"], json!([[1, 1], [0, 1]]));
    assert_says(&refusal("histogram x.csv", "1 2\n3 4\n"), "choose a column");
    assert_says(&refusal("histogram x.csv:2", "1 2\n3 4\n5\n"), "line 3 does not fit");
}

#[test]
fn names_of_several_words_stay_whole() {
    for (column, table) in [
        ("", "big cat\nbig dog\nbig cat\n"),
        (":1", "big cat\nbig dog\nbig cat\n"),
        (":big", "big\nbig cat\nbig dog\n"),
        (":2", "a 1,big cat\nb 2,big dog\nc 3,big cat\n"),
    ] {
        let (found, _) = read(&format!("confusion x.csv{column} x.csv{column}"), table);
        assert_eq!(found["classes"], json!(["big cat", "big dog"]), "{column}");
    }
    let (found, _) = read("confusion x.csv:pet x.csv:pet", "pet\ncat, big\ndog, big\n");
    assert_eq!(found["classes"], json!(["cat, big", "dog, big"]));
}

#[test]
fn a_title_over_one_column_of_names_is_no_class() {
    for table in ["Results\n\npet\ncat\ndog\n", "pet\n\ncat\n\ndog\n"] {
        let (found, notes) = read("confusion x.csv x.csv", table);
        assert_eq!((&found["classes"], notes.lines().count()), (&json!(["cat", "dog"]), 1));
    }
}

#[test]
fn doubts_are_noted() {
    for (words, table, note) in [
        ("histogram x.csv:b", "a,b\n1,2\n3,\n", "empty cells are left out: 1, the first on line 3"),
        ("histogram x.csv:2", "1,n/a\n2,3\n", "line 1 is taken for a header"),
        ("bincount x.csv:2", "a,NA\nc,0\nd,1\n", "line 1 is taken for a header"),
        ("bincount x.csv:2", "a,#VALUE!\nc,0\nd,1\n", "line 1 is taken for a header"),
        ("bincount x.csv:2", "a.jpg,O\nc.jpg,0\nd.jpg,1\n", "line 1 is taken for a header"),
        ("bincount x.csv", "1x\n0\n1\n", "line 1 is taken for a header"),
        ("bincount x.csv:2", "a,\nc,0\nd,1\n", "the rows above line 2 are left out"),
        ("histogram x.csv:b", "a,b\nx,2\nTotal,2\n", "line 3 looks like totals"),
        ("confusion x.csv:1 x.csv:2", "a,b\nx,y\n", "line 1 is taken for a header"),
        ("confusion x.csv:a x.csv:b", "a,b\nCat,cat\n", r#""Cat" and "cat" look alike"#),
        ("confusion x.csv:a x.csv:b", "a,b\n1,1\n1,l\n", r#"line 3, column 2 ("b"): "l" is not a"#),
    ] {
        assert_says(&read(words, table).1, note);
    }
}

#[test]
fn ids_that_differ_between_two_tables_are_noted() {
    let notes = |words: &str, x: &str, y: &str| {
        let (folder, _) = scratch("x.csv", x.as_bytes());
        std::fs::write(folder.path().join("y.csv"), y).unwrap();
        twinops(words).within(&folder).exits_with(0)[1].clone()
    };
    let (by_name, x) = ("confusion x.csv:v y.csv:v", "id,v\na,0\nb,1\nc,1\n");
    for words in [
        by_name,
        "hamming x.csv:2 y.csv:1",
        "broadcast add x.csv:v y.csv:v",
        "confusion x.csv:v x.csv:v --weights y.csv:v",
    ] {
        assert_says(
            &notes(words, x, "v;ID\n\n0;a\n1;c\n1;b\n"),
            r#"the column "id" has "b" on line 3 of x.csv and "c" on line 4 of y.csv"#,
        );
    }
    assert_says(
        &notes("confusion x.csv:2 y.csv:2", "a,0\nb,1\n", "b,1\na,0\n"),
        "the column 1 has",
    );
    let indexed = [",v,case_id\n0,0,7\n1,1,7\n2,1,8\n", ",v,case_id\n0,0,7\n1,1,8\n2,1,7\n"];
    assert_says(&notes(by_name, indexed[0], indexed[1]), "\"case_id\"");
    assert_eq!(
        notes(by_name, "id,v,score\n1,0,0.5\n2,1,7\n", "id,v,score\n1.0,1,3\n2.0,0,4\n"),
        ""
    );
}

#[test]
fn faults_are_placed() {
    let confusion = "confusion x.csv:a x.csv:b";
    for (words, table, reason) in [
        (confusion, "a,b\r\n\r\n1,1\r\n\r\n1,\r\n", r#"line 5, column 2 ("b"): the cell is empty"#),
        (
            "confusion x.csv:a x.csv:b --classes 2",
            "a,b,c\n1,1,\"x\ny\"\n\n1,-2,z\n",
            r#"class -2 at line 5, column 2 ("b")"#,
        ),
        (confusion, "a,b\n1,1\n1,#N/A\n", "\"#N/A\" is a missing value"),
        (confusion, "a,b\n1,0.7\n", "\"0.7\" is not a class"),
        (confusion, "a,b\ncat,0\n", "the other column has class numbers"),
        (
            confusion,
            "a,b,c\n1,1,x\n1,1,\"y\n0,0,z\n",
            "a quote in the row on line 3 is never closed",
        ),
        (confusion, "a,b\n1,1\n1,1,5\n", "line 3 does not fit the table"),
        (confusion, "a,b,c\n1,1,1\n1,1", "line 3 does not fit the table"),
        (confusion, "a,b,a\n1,1,1\n", "columns 1 and 3 are both called"),
        (confusion, "a,b\n", "the column has no values"),
        (confusion, "", "the table is empty"),
        (confusion, "a\0,\0b\0\n\0", "UTF-16 without a byte-order mark"),
        ("histogram x.csv", "a,b\n1,1\n", "the table has the columns\n  1  a\n  2  b\n"),
        ("histogram x.csv:0", "a,b\n1,1\n", "there is no column \"0\""),
        ("histogram x.csv:b", "a,b\n1,\n1,2\n1,nan\n", "NaN at line 4, column 2"),
        ("histogram x.csv:b", "a;b\n1;1.234,5\n", "\"1.234,5\" is not a number"),
        ("histogram x.csv:b", "a,b\n1,\"1,234\"\n", "may mark decimals or thousands"),
        ("histogram x.csv:b", "a;b\n1;1.234\n1;2,5\n", "line 2 has 1.234 and line 3 has 2,5"),
    ] {
        assert_says(&refusal(words, table), reason);
    }
    assert_says(
        &refusal(confusion, b"a,b\n\xe9,e\n"),
        "line 2, column 1 (\"a\"): the text is not UTF-8",
    );
    assert_says(&refusal("histogram x.csv:\u{e9}", b"\xe9,b\n1,2\n"), "the table is not UTF-8");
}

#[test]
fn an_unclosed_quote_is_named_wherever_it_is() {
    for (table, line) in [
        ("a,b\n1,\"2\n3,4\n", 2),
        ("a;b\r\n\"1;2\r\n3;4\r\n", 2),
        ("a,\"b\n1,2\n3,4\n", 1),
        ("\"a, b\n1, 2\n3, 4\n", 1),
        ("\"a\tb\n1\t2\n3\t4\n", 1),
        ("Results\n\na,\"b\n1,2\n", 3),
    ] {
        for words in ["histogram x.csv:2", "histogram x.csv:b"] {
            assert_says(&refusal(words, table), &format!("on line {line} is never closed"));
        }
    }
}

#[test]
fn rows_between_two_stray_quotes_are_noted() {
    let words = "confusion x.csv:a x.csv:b";
    for between in [0, 1, 300] {
        let table = format!("a,b,c\n0,0,x\n0,1,\"y\n{}0,1,\"z\n1,0,x\n", "1,1,x\n".repeat(between));
        let note = format!("a quote on line 3 runs on to line {}", 4 + between);
        for table in [table.clone(), table.replace(',', "\t").replace('\n', "\r\n")] {
            assert_says(&read(words, table).1, &note);
        }
    }
    assert_says(
        &refusal(words, "a,b,c\n0,\"0,x\n0,1,\"y\n"),
        "a quote on line 2 runs on to line 3",
    );
    assert_eq!(read(words, "a,b,c\n0,0,\"Dear Ada,\n\nwell, yes, it is\nso\"\n").1, "");
}

#[test]
fn an_endless_row_is_not_held() {
    let (folder, path) = scratch("x.csv", ("a\n1\n".to_owned() + &"x".repeat(1 << 20)).as_bytes());
    std::fs::File::options().write(true).open(path).unwrap().set_len(1 << 30).unwrap();
    let message = capped("histogram x.csv:a").within(&folder).fails();
    assert_says(&message, "the row after line 2 is past the limit");
}
