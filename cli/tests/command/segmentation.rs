//! Data sets: patterns, maps, names, misses and each file's scores.

use crate::rig::{
    DEVICES, answer, assert_says, fixture, folder_of, npy_file, npy_header, scratch, twinops,
};
use serde_json::{Value, json};

const STREETS: &str = "confusion gt/**/*_gtFine_labelIds.png pred/*_leftImg8bit.png --map ids.csv \
                       --map-predictions ids.csv --ignore 255";

fn bytes(values: &[u8]) -> Vec<u8> {
    npy_file(&npy_header("|u1", &format!("{},", values.len())), values)
}

/// The JSON and the notes, for the columns `t` and `p` of a table beside the files `map` and `names`.
fn count(options: &str, [table, map, names]: [&str; 3], status: i32) -> (Value, String) {
    let folder = folder_of([("x.csv", table), ("map", map), ("names", names)]);
    let call = twinops(&format!("confusion x.csv:t x.csv:p --json {options}"));
    let [stdout, stderr] = call.within(&folder).exits_with(status);
    (serde_json::from_str(&stdout).unwrap_or_default(), stderr)
}

#[track_caller]
fn assert_close(found: f64, expected: &Value) {
    assert!((found - expected.as_f64().unwrap()).abs() < 1e-12, "{found} is not {expected}");
}

#[test]
fn a_data_set_gets_scikit_learns_scores() {
    let expected = answer("streets");
    let call = |options| twinops(&format!("{STREETS}{options}")).within(fixture("streets"));
    for device in DEVICES {
        let found = call(" --outside-as-miss --names names.txt").on(device).json();
        assert_eq!((&found["matrix"], &found["outside"]), (&expected["matrix"], &json!(3)));
        assert_eq!(found["classes"], json!(["road", "sky", "car", "outside"]));
        // Without the option, the void label is a class that has no scores.
        for found in [found, call("").on(device).json()] {
            assert_close(found["macro"]["iou"].as_f64().unwrap(), &expected["macro_iou"]);
        }
    }
    assert_says(
        &call(" --classes 3").fails(),
        "after the map; to count it as a miss, add --outside",
    );
}

#[test]
fn each_file_has_its_scores() {
    let (expected, (_folder, path)) = (answer("streets"), scratch("each.csv", b""));
    for (options, threads) in [(" --outside-as-miss", 1), (" --outside-as-miss", 3), ("", 3)] {
        let call = twinops(&format!("{STREETS}{options} --per-file")).arg(&path);
        let found = call.within(fixture("streets")).threads(threads).json();
        assert_says(found["worst"][0]["labels"].as_str().unwrap(), "bonn_02_gtFine");
        let rows = Vec::from_iter(csv::Reader::from_path(&path).unwrap().into_records());
        assert_eq!(rows.len(), 3);
        for (row, expected) in rows.into_iter().zip(expected["each"].as_array().unwrap()) {
            let row = row.unwrap();
            let score = |column: usize| row[column].parse::<f64>().unwrap();
            assert_close(score(4), expected);
            assert_close((score(6) + score(7) + score(8)) / 3.0, expected);
        }
    }
}

#[test]
fn each_files_scores_survive_a_growing_matrix() {
    let folder =
        folder_of([("=a.npy", bytes(&[0, 1])), ("b.npy", bytes(&[200])), ("c.npy", bytes(&[9]))]);
    twinops("confusion *.npy *.npy --ignore 9 --per-file out.csv").within(&folder).prints();
    assert_eq!(
        std::fs::read_to_string(folder.path().join("out.csv")).unwrap(),
        "labels,predictions,samples,accuracy,mean_iou,mean_dice,iou_0,iou_1,iou_200\n\
         '=a.npy,'=a.npy,2,1,1,1,1,1,\nb.npy,b.npy,1,1,1,1,,,1\nc.npy,c.npy,0,,,,,,\n"
    );
}

#[test]
fn files_without_a_partner_are_listed_or_left_out() {
    let files =
        ["gt/x/1_a", "gt/y/2_a", "gt/y/3_a", "gt/y/4_a", "gt/.old/1_a", "gt/y/._2_a", "p/1", "p/2"];
    let folder = folder_of(files.map(|name| (format!("{name}.npy"), bytes(&[1]))));
    let call = |words| twinops(&format!("confusion {words}")).within(&folder);
    let message = call("gt/**/*_a.npy p").fails();
    for part in ["gt/y/3_a.npy has no file of the same name in p", "gt/y/4_a.npy", "--subset"] {
        assert_says(&message, part);
    }
    let [stdout, notes] = call("gt/**/*_a.npy p/*.npy --subset --json").exits_with(0);
    assert_says(&stdout, r#""matrix":[[0,0],[0,2]]"#);
    assert_says(&notes, "2 of 4 files");
    for (words, reason) in [
        ("gt/**/*.npy p", r#"gt/x/1_a.npy goes by "1_a", and p/1.npy goes by "1""#),
        ("gt/**/*.npy p --subset", "no file has a partner"),
        ("gt/*/?_a.npy p", r#"have the same name, "y""#),
        ("gt/*.png p", "gt/*.png: the pattern matches no"),
        ("gt/a**b p", "gt/a**b: Pattern syntax error"),
        ("p/* p/1.npy", "two folders or two files"),
    ] {
        assert_says(&call(words).fails(), reason);
    }
}

#[test]
fn folders_of_arrays_may_mix_dtypes_and_hold_scores() {
    let wide = npy_file(&npy_header("<i2", "1,"), &[1, 0]);
    let scores = |shape, values: &[u8]| npy_file(&npy_header("|u1", shape), values);
    let folder = folder_of([
        ("t/a.npy", bytes(&[0, 1])),
        ("t/b.npy", wide),
        ("s/a.npy", scores("2, 2", &[9, 8, 1, 2])),
        ("s/b.npy", scores("2, 1", &[1, 2])),
    ]);
    let call = |words| twinops(words).within(&folder);
    assert_eq!(call("confusion t s --class-axis 0").json()["matrix"], json!([[1, 0], [1, 1]]));
    assert_says(
        &call("confusion t s --class-axis 1").fails(),
        "the scores differ in their classes",
    );
    assert_says(&call("histogram t").fails(), "t/a.npy is u8 and t/b.npy is i16");
    assert_eq!(call("histogram s --bins 2").json()["counts"], json!([4, 2]));
}

#[test]
fn the_map_comes_before_what_is_ignored() {
    let table = "t,p,w\n7,0,1\n8,1,2\n8,0,4\n3,0,8\n-1,0,16\n";
    for (options, map, matrix) in [
        ("--ignore 255 --ignore -1", "7,0\n8,1\n3,255\n", json!([[1, 0], [1, 1]])),
        ("--ignore 3 --ignore -1", "name,To,From\nx,0,7\ny,1,8\n", json!([[1, 0], [1, 1]])),
        ("--ignore 3 --ignore -1 --names names", "7,a\n8,b c\n", json!([[1, 0], [1, 1]])),
        ("--ignore a --ignore -1 --names names", "7,a\n8,1\n3,0\n", json!([[0, 0], [1, 1]])),
        ("--ignore 3 --ignore -1 --weights x.csv:w", "7,0\n8,1\n", json!([[1, 0], [4, 2]])),
        (
            "--ignore 3 --ignore -1 --weights x.csv:w --outside-as-miss",
            "7,0\n8,0\n",
            json!([[5, 2], [0, 0]]),
        ),
    ] {
        let (found, notes) = count(&format!("--map map {options}"), [table, map, "a\nb c\n"], 0);
        assert_eq!((&found["matrix"], &notes[..]), (&matrix, ""), "{options}");
    }
    let (found, _) = count("--ignore a --ignore b", ["t,p\na,c\nb,c\nc,c\nc,b\n", "", ""], 0);
    assert_eq!((&found["classes"], &found["iou"]), (&json!(["b", "c"]), &json!([null, 0.5])));
}

#[test]
fn a_label_that_a_whole_map_lacks_is_noted() {
    let (found, notes) = count("--map map", ["t,p\n7,0\n1,0\n0,0\n", "7,0\n8,1\n", ""], 0);
    assert_eq!(found["matrix"], json!([[2, 0], [1, 0]]));
    assert_says(&notes, r#"the label 1 at line 3, column 1 ("t") is not in the map"#);
    assert_eq!(count("--map map", ["t,p\n3,0\n2,0\n", "3,2\n", ""], 0).1, "");
}

#[test]
fn names_are_read_as_they_are_saved() {
    for names in ["a, b\nc", "\u{feff}\"a, b\"\r\n\r\n c \r\n\r\n", "# classes\ra, b\rc\r"] {
        let (found, _) = count("--names names", ["t,p\n0,0\n", "", names], 0);
        assert_eq!(found["classes"], json!(["a, b", "c"]));
    }
    assert_says(&count("--names names", ["t,p\n0,0\n", "", "Name\na\n"], 0).1, "if it is a header");
}

#[test]
fn bad_maps_and_names_are_placed() {
    for (options, map, reason) in [
        ("--map map", "1,0\n1,2\n", "map: line 2, column 1: this row gives the class 2"),
        ("--map map", "1,0\n#00ff00,1\n", "both labels and colours"),
        ("--map map", "1,0\nx,1\n", "\"x\" is no label or colour"),
        ("--map map", "1,0,5\n2,0,5\n", "the row's cells number 3"),
        ("--map map", "1,cat\n2,dog\n", "\"cat\" is no class number"),
        ("--map map", "1,70000\n", "past the limit of 4096"),
        ("--map map", "99999999,0\n", "renames 99999999"),
        ("--map-predictions map", "", "map: the table is empty"),
        ("--names map", "", "map: the file has no names"),
        ("--names names --classes 3", "", "--classes is 3, but the input has 2"),
        ("--names names --ignore c", "", "not among --names"),
        ("--outside-as-miss", "", "needs the classes"),
    ] {
        assert_says(&count(options, ["t,p\n1,1\n", map, "a\nb\n"], 1).1, reason);
    }
    assert_says(&count("--map map", ["t,p\na,b\n", "1,0\n", ""], 1).1, "has class names");
}

#[test]
fn names_need_differ_only_where_files_are_paired() {
    let folder = folder_of([("d/a/0.npy", bytes(&[0])), ("d/b/0.npy", bytes(&[1]))]);
    let call = |words: &str| twinops(words).within(&folder);
    for pattern in ["d/**/*.npy", "d/?/0.npy", "d/[a-b]/?.npy"] {
        assert_eq!(call(&format!("bincount {pattern}")).json()["counts"], json!([1, 1]));
        let weighted = call(&format!("bincount {pattern} --weights {pattern}"));
        assert_says(&weighted.fails(), "have the same name");
    }
    assert_eq!(call("confusion d/a/?.npy d/b").json()["matrix"], json!([[0, 1], [0, 0]]));
}
