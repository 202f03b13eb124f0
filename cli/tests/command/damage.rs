//! Files and patterns with random damage are read, or refused by name. Nothing panics, aborts or hangs.
//!
//! `TWINOPS_FUZZ_ROUNDS` gives each input more rounds, which go on from the same seed.

use crate::rig::{Call, capped, fixture, folder_of, safetensors_file};
use fastrand::Rng;

const ROUNDS: usize = 30;
const TELLING_BYTES: &[u8] = b"\0\xff\x7f\"\n\r,;9-([{*/";
const TELLING_NUMBERS: [&str; 7] =
    ["0", "-1", "65536", "4294967296", "9223372036854775807", "18446744073709551615", "1e308"];

fn damaged(random: &mut Rng, mut file: Vec<u8>) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..file.len());
        let end = file.len().min(at + random.usize(1..9));
        match random.u8(..10) {
            0 => file.truncate(at + 1),
            1 => drop(file.splice(at..at, file[at..end].to_vec())),
            2 => drop(file.drain(at + 1..end)),
            3..6 => file[at] ^= 1 << random.u8(..8),
            6..8 => file[at..end].fill(*random.choice(TELLING_BYTES).unwrap()),
            _ => {
                let digit = (at..file.len()).find(|&at| file[at].is_ascii_digit()).unwrap_or(at);
                file.splice(digit..=digit, random.choice(TELLING_NUMBERS).unwrap().bytes());
            }
        }
    }
    file
}

/// Has `try_with` run the command on damaged copies of `whole`. A refusal must say one of `signs`.
fn fuzz(whole: &[u8], signs: &[&str], try_with: impl Fn(&[u8]) -> std::process::Output) {
    let rounds = std::env::var("TWINOPS_FUZZ_ROUNDS").map_or(ROUNDS, |text| text.parse().unwrap());
    let (mut random, mut refused) = (Rng::with_seed(7), 0);
    let sound = try_with(whole);
    assert!(sound.status.success(), "{}", String::from_utf8_lossy(&sound.stderr));
    for _ in 0..rounds {
        let input = damaged(&mut random, whole.to_vec());
        let output = try_with(&input);
        if !output.status.success() {
            let said =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            assert_eq!(output.status.code(), Some(1), "{}: {said}", input.escape_ascii());
            assert!(
                signs.iter().any(|sign| said.contains(sign)),
                "{}: {said}",
                input.escape_ascii()
            );
            refused += 1;
        }
    }
    assert!(refused > 0, "{}", whole.escape_ascii());
}

/// As [`fuzz`], of the file `name`, which lies beside the `others`.
fn fuzz_file(whole: &[u8], name: &str, others: &[(&str, Vec<u8>)], call: impl Fn() -> Call) {
    // A damaged case may still be one, whose expected result is wrong. And the TIFF decoder may reserve
    // 256 MB for a tag, before it can be given a limit.
    fuzz(whole, &[name, "0 passed, 1 failed", "error: out of memory"], |file| {
        let folder = folder_of(others.iter().cloned().chain([(name, file.to_vec())]));
        call().within(&folder).finishes()
    });
}

fn contents(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// Each claims hundreds of megabytes, which is more than the cap.
#[test]
fn a_tiff_with_a_huge_description_or_tile_does_not_abort() {
    let whole = contents("tiff/tiled.tif");
    for (entry, at) in [(b"\x01\x0e\0\x02", 4), (b"\x01\x42\0\x04", 8)] {
        let mut file = whole.clone();
        let entry = file.windows(4).position(|it| it == entry).unwrap();
        file[entry + at] = if at == 4 { 0x10 } else { 0x01 };
        let folder = folder_of([("x.tif", file)]);
        let output = capped("hamming x.tif x.tif").within(&folder).finishes();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    }
}

#[test]
fn arrays_and_masks() {
    for (source, name, words) in [
        ("cube_fortran_big_endian.npy", "x.npy", "histogram x.npy --range 0 9"),
        ("dtypes/all.safetensors", "x.safetensors", "histogram x.safetensors --range 0 9"),
        ("stored.npz", "x.npz", "histogram x.npz"),
        ("deflated.npz", "x.npz", "broadcast copy 0 x.npz:turned"),
        ("depths/palette_2.png", "x.png", "confusion x.png x.png"),
        ("depths/interlaced_4.png", "x.png", "hamming x.png x.png"),
        ("tiff/big_palette.tif", "x.tif", "hamming x.tif x.tif"),
        ("tiff/tiff_lzw.tif", "x.tif", "hamming x.tif x.tif"),
        ("tiff/tiled.tif", "x.tif", "hamming x.tif x.tif"),
    ] {
        fuzz_file(&contents(source), name, &[], || capped(words));
    }
}

#[test]
fn tables() {
    for (source, words) in [
        ("pets.csv", "confusion x.csv:truth x.csv:3 --weights x.csv:weight"),
        ("pets.csv", "histogram x.csv:4"),
        ("photos.csv", "duplicates x.csv:hash --within 4 --id file"),
        ("spam.csv", "scores x.csv:label x.csv:score --positive spam --probabilities"),
    ] {
        fuzz_file(&contents(source), "x.csv", &[], || capped(words));
    }
    let lines =
        "{\"t\": 1, \"m\": {\"p\": 0}, \"w\": 2.5}\n{\"w\": 1, \"m\": {\"p\": 1}, \"t\": 2}\n";
    let call = || capped("confusion x.jsonl:t x.jsonl:m.p --weights x.jsonl:w");
    fuzz_file(lines.as_bytes(), "x.jsonl", &[], call);
}

#[test]
fn maps() {
    let labels = [("x.npy", contents("labels.npy"))];
    let call = || capped("confusion x.npy x.npy --map map.csv --ignore 255 --ignore -100");
    for map in ["id,class\n0,255\n7,0\n23,1\n", "name;to;from\nsky;1;0\nvoid;255;9\n"] {
        // A class that a map gives is refused where it is met, in the labels.
        fuzz(map.as_bytes(), &["error: "], |map| {
            let folder = folder_of(labels.iter().cloned().chain([("map.csv", map.to_vec())]));
            call().within(&folder).finishes()
        });
    }
}

#[test]
fn patterns() {
    fuzz(b"streets/g[st]/**/*_gtFine_label?ds.png", &["error: "], |pattern| {
        // No process can be given a zero byte.
        let pattern = String::from_utf8_lossy(pattern).replace('\0', "");
        capped("confusion streets/pred/*_leftImg8bit.png").arg(format!("./{pattern}")).finishes()
    });
}

#[test]
fn indexes_of_shards() {
    let header = r#"{"a": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}}"#;
    let shard = [("1.safetensors", [safetensors_file(header), vec![5]].concat())];
    let index = br#"{"metadata": {"total_size": 1}, "weight_map": {"a": "1.safetensors"}}"#;
    fuzz_file(index, "m.safetensors.index.json", &shard, || {
        capped("histogram m.safetensors.index.json")
    });
}

/// A case of each op.
#[test]
fn case_files() {
    let cpu = twinops::Device::cpu();
    let random = twinops_verify::RandomCases {
        most_elements: 8,
        ..twinops_verify::RandomCases::suiting(&cpu, 1)
    };
    let by_op: std::collections::BTreeMap<_, _> = (0..400)
        .map(|index| random.case(index).to_string())
        .map(|line| {
            (serde_json::from_str::<serde_json::Value>(&line).unwrap()["op"].to_string(), line)
        })
        .collect();
    assert!(by_op.len() > 20);
    for line in by_op.values() {
        fuzz_file(line.as_bytes(), "x.jsonl", &[], || capped("verify x.jsonl --device cpu"));
    }
}
