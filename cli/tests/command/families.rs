//! Histograms with edges, weights, axes or several coordinates, `bincount` and `scatter`.

use crate::rig::{Call, DEVICES, assert_says, capped, folder_of, save, scratch, twinops};
use serde_json::json;
use tempfile::TempDir;

fn files() -> TempDir {
    let (folder, _) =
        scratch("t.csv", b"x,y,w,k\n0.5,1,67108864,3\n2,1,0.25,0\n2.5,2,0.5,3\n7,2,1,1\n");
    save(folder.path().join("m.npy"), "<i4", "2, 3", [0, 0, 4, 1, 3, 5].map(i32::to_le_bytes));
    save(folder.path().join("i.npy"), "|u1", "2, 1", [[1], [1]]);
    folder
}

fn each_device(words: &str, check: impl Fn(Call)) {
    let folder = files();
    DEVICES.iter().for_each(|device| check(twinops(words).within(&folder).on(device)));
}

#[test]
fn the_counts_are_those_worked_out_by_hand() {
    for (words, field, expected) in [
        (
            "histogram t.csv:x --edges 0,1,3,10 --weights t.csv:w",
            "counts",
            json!([67_108_864.0, 0.75, 1.0]),
        ),
        ("histogram t.csv:x --edges t.csv:y --density", "counts", json!([null, 0.0, null])),
        ("histogram t.csv:x --bins 2 --range 0 8 --density", "counts", json!([0.1875, 0.0625])),
        ("histogram t.csv:x --bins sturges", "counts", json!([3, 0, 1])),
        ("histogram m.npy --axis -1 --bins 2", "counts", json!([[2, 1], [1, 2]])),
        ("histogram m.npy --axis 1 --bins 2", "edges", json!([[[0.0, 2.0, 4.0], [1.0, 3.0, 5.0]]])),
        ("histogram2d t.csv:x t.csv:y --bins 2", "counts", json!([[2, 1], [0, 1]])),
        (
            "histogramdd t.csv:x t.csv:y --bins 1,2 --range 1 3 --range 0 4 --weights t.csv:w",
            "counts",
            json!([[0.25, 0.5]]),
        ),
        ("bincount t.csv:k --minlength 5", "counts", json!([1, 1, 0, 2, 0])),
        ("bincount t.csv:k --weights t.csv:w", "counts", json!([0.25, 1.0, 0.0, 67_108_864.5])),
        ("scatter m.npy i.npy m.npy", "values", json!([[0, 0, 4], [1, 3, 5]])),
        ("scatter m.npy i.npy m.npy --reduction add", "values", json!([[0, 0, 4], [2, 6, 14]])),
        ("scatter t.csv:x t.csv:k t.csv:x --axis 0", "values", json!([2.5, 9.0, 2.5, 10.0])),
    ] {
        each_device(words, |call| assert_eq!(call.json()[field], expected, "{words}"));
    }
}

#[test]
fn each_is_saved_and_drawn() {
    for (words, second_row) in [
        ("histogram t.csv:x --edges -inf,1,inf --weights t.csv:w", "-inf,1.0,67108864.0"),
        ("histogram m.npy --axis 1 --bins 2", "0,0.0,2.0,2"),
        ("histogram2d t.csv:x t.csv:y --bins 2", "0.5,3.75,1.0,1.5,2"),
        ("bincount t.csv:k", "0,1"),
        ("scatter m.npy i.npy m.npy", "1,3,5"),
    ] {
        let folder = files();
        let csv = String::from_utf8(twinops(words).within(&folder).writes("-o", "x.csv")).unwrap();
        assert_eq!(csv.lines().nth(1), Some(second_row));
        let svg = twinops(words).within(&folder).arg("--log").writes("--plot", "x.svg");
        assert!(String::from_utf8(svg).unwrap().matches("<rect").count() > 5, "{words}");
    }
}

#[test]
fn weights_are_summed_exactly_over_many_blocks() {
    let (folder, len) = (files(), 3 << 20);
    let weight = |at| {
        if at == 0 {
            1e30
        } else if at == len - 1 {
            -1e30
        } else {
            1.0
        }
    };
    save(
        folder.path().join("w.npy"),
        "<f8",
        &format!("{len},"),
        (0..len).map(weight).map(f64::to_le_bytes),
    );
    save(folder.path().join("z.npy"), "|u1", &format!("{len},"), (0..len).map(|_| [0]));
    let run = |words| twinops(words).within(&folder).json();
    let expected = json!(f64::from(len - 2));
    assert_eq!(run("bincount z.npy --weights w.npy")["counts"][0], expected);
    assert_eq!(run("confusion z.npy z.npy --weights w.npy")["matrix"][0][0], expected);
    assert_eq!(
        run("confusion z.npy z.npy --weights w.npy --classes 300")["matrix"][0][0],
        expected
    );
}

#[test]
fn refusals() {
    for (words, message) in [
        ("histogram t.csv:x --edges 2,1", "edge 1 is 1.0"),
        ("histogram m.npy --axis 2", "has no axis 2"),
        ("histogram m.npy --axis 0 --bins 20000000", "past the limit"),
        ("histogram m.npy --weights t.csv:w", "the sizes do not match"),
        ("histogram t.csv:x --bins fd --weights t.csv:w", "takes no --weights"),
        ("histogram2d t.csv:x t.csv:y --range 0 1", "once for each of the 2"),
        ("bincount t.csv:x", "must hold ints"),
        ("scatter i.npy m.npy i.npy", "tuples no longer"),
    ] {
        each_device(words, |call| assert_says(&call.fails(), message));
    }
}

#[test]
fn weights_of_joint_histograms_have_the_coordinates_shape() {
    let counts = |words: &str| twinops(&format!("{words} --bins 3")).json()["counts"].take();
    let sums = counts("histogram cube.npy --weights cube.npy");
    for device in DEVICES {
        let joint = counts(&format!(
            "histogram2d cube.npy cube_fortran.npy --weights cube_fortran.npy --device {device}"
        ));
        assert_eq!(json!([joint[0][0], joint[1][1], joint[2][2]]), sums);
    }
}

#[test]
fn listed_edges_keep_long_ints_exact() {
    let folder = folder_of([("x.csv", "9007199254740992\n9007199254740993\n")]);
    let call = |edges: &str| twinops("histogram x.csv --edges").arg(edges).within(&folder);
    for last in ["9007199254740994", "18446744073709551615"] {
        assert_eq!(call(&format!("0,9007199254740993,{last}")).json()["counts"], json!([1, 1]));
    }
    assert_says(&call("0,9007199254740993,inf").exits_with(0)[1], "rounded to f64");
    for edges in ["0 1 2", "[0,1,2]", "0,1,"] {
        assert_says(&call(edges).fails(), "--edges is neither a list such as 0,1,10");
    }
}

#[test]
fn a_rule_that_gives_too_many_bins_is_refused_before_they_are_made() {
    for outlier in ["6e7", "1e12", "1e300"] {
        let folder = folder_of([("x.csv", "0\n1\n".repeat(500) + outlier)]);
        let message = capped("histogram x.csv --bins fd").within(&folder).fails();
        assert_says(&message, "--bins fd");
        assert_says(&message, "past the limit");
    }
}

#[test]
fn scatter_counts_a_negative_axis_from_the_end() {
    let folder = folder_of([("d.csv", "1\n2\n"), ("i.csv", "1\n")]);
    let call = |words: &str| twinops(&format!("scatter d.csv i.csv {words}")).within(&folder);
    assert_eq!(call("i.csv --axis -1").json()["values"], json!([1, 3]));
    assert_says(&call("i.csv --axis -2").fails(), "has no axis -2");
    assert_says(&call("5").fails(), "only broadcast takes a plain number");
}
