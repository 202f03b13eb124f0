//! What results look like.

use crate::rig::{BINARY, Npy, assert_says, fixture, npy_file, npy_header, scratch, twinops};
use serde_json::json;
use std::process::Command;

fn printed(words: &str) -> String {
    twinops(words).on("cpu").prints()
}

#[test]
fn a_histogram_is_a_bar_chart() {
    let expected = "\
i64 [8] on cpu: 7 of 8 values counted (1 below)
from   to  count
-1.0  0.0      0
 0.0  1.0      2  ################
 1.0  2.0      5  ########################################
";
    let chart = printed("histogram labels.npy --bins 3 --range -1 2");
    assert_eq!(chart, expected);
}

#[test]
fn many_bins_share_rows() {
    let chart = printed("histogram model.safetensors:weight --bins 100000");
    assert_says(&chart, "200 of 200 values counted; a row sums up to 1563 of the 100000 bins");
    let count = |row: &str| row.split_whitespace().nth(2).unwrap().parse::<u32>().unwrap();
    let counts: Vec<_> = chart.lines().skip(2).map(count).collect();
    assert_eq!((counts.len(), counts.iter().sum()), (64, 200));
}

#[test]
fn a_confusion_matrix_says_which_way_it_runs() {
    let expected = "\
rows are labels, columns are predictions: i64 [3, 3] on cpu
     [0]  [1]  [2]
[0]    2    0    0
[1]    0    1    1
[2]    1    0    2

class          precision  recall      f1     iou  support
0                 0.6667  1.0000  0.8000  0.6667        2
1                 1.0000  0.5000  0.6667  0.5000        2
2                 0.6667  0.6667  0.6667  0.5000        3
macro mean        0.7778  0.7222  0.7111  0.5556
micro mean        0.7143  0.7143  0.7143  0.5556
weighted mean     0.7619  0.7143  0.7048  0.5476

accuracy 0.7143, kappa 0.5625, Matthews correlation 0.5809
";
    assert_eq!(printed("confusion labels.npy predictions.npy --ignore -100"), expected);
}

#[test]
fn numbers_that_go_by_name_are_headed_alike() {
    let (folder, _) = scratch("x.csv", b"-1,1\n1,1\n");
    let [text, _] = twinops("confusion x.csv:1 x.csv:2").within(&folder).exits_with(0);
    assert_says(&text, "\n    -1  1\n-1   0  1\n1    0  1\n");
}

#[test]
fn many_classes_show_their_commonest_mistakes() {
    let rows = (0..150).map(|class| format!("{class},{class}\n")).collect::<String>();
    let (folder, _) = scratch("x.csv", (rows + "3,200\n149,7\n149,7\n").as_bytes());
    let text = twinops("confusion x.csv:1 x.csv:2").within(&folder).prints();
    assert_says(&text, "only the 151 classes that occur are shown");
    assert_says(&text, "count\n149    7               2\n3      200             1\n\n");
    assert!(text.lines().all(|line| line.len() < 120));
}

#[test]
fn json_has_every_element_and_null_for_those_it_cannot_hold() {
    let json = twinops("broadcast copy 0 dtypes/f2.npy").json();
    assert_eq!(json["values"], json!([[-1.5, -0.0, 0.25], [1024.0, null, null]]));
    assert_eq!(twinops("broadcast copy 0 dtypes/u8.npy").json()["values"][1][2], u64::MAX);
    assert_eq!(twinops("broadcast add scalar.npy 1").json()["values"], 3.5);
    assert_eq!(twinops("broadcast add empty.npy 1").json()["values"], json!([]));
    let json = twinops("hamming cube.npy cube.npy").json();
    assert_eq!(json, json!({"bits": 768, "device": "cpu", "distance": 0}));
}

#[test]
fn tensors_of_any_rank() {
    assert_eq!(printed("broadcast add scalar.npy 1"), "f64 [] on cpu\n3.5\n");
    assert_eq!(printed("broadcast add empty.npy 1"), "f32 [0, 3] on cpu\n(empty)\n");
    let expected = "\
f16 [2, 3] on cpu
        [0]   [1]   [2]
[0]    -1.5  -0.0  0.25
[1]  1024.0   inf   NaN
";
    assert_eq!(printed("broadcast copy 0 dtypes/f2.npy"), expected);
    assert_says(&printed("broadcast add cube.npy 1"), "\n[1, 0]   13   14   15   16\n");
}

#[test]
fn a_big_tensor_shows_its_corners() {
    let data = Npy::of_i64(&[], 0..100 * 200).data;
    let (_folder, path) = scratch("big.npy", &npy_file(&npy_header("<i8", "100, 200"), &data));
    let text = twinops("broadcast add 0").arg(path).on("cpu").prints();
    let rows: Vec<Vec<_>> = text.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows.len(), 13);
    assert_eq!(rows[2].join(" "), "[0] 0 1 2 3 4 ... 195 196 197 198 199");
    assert_eq!(rows[7], ["..."; 12]);
    assert_eq!([rows[12][0], rows[12][11]], ["[99]", "19999"]);
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_result_is_saved() {
    for options in [&[][..], &["--json"]] {
        let (_folder, out) = scratch("out.npy", b"");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(BINARY);
        command.args(["broadcast", "add", "0"]).arg(fixture("cube.npy")).arg("-o").arg(&out);
        let output = command.args(options).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
        assert_eq!(Npy::read(out), Npy::read("cube.npy"));
    }
}
