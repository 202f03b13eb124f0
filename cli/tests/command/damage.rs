//! Files with random damage are read, or refused by name. Nothing panics, aborts or hangs.

use crate::rig::{assert_says, capped, fixture, scratch};
use fastrand::Rng;

const ROUNDS: usize = 30;
const TELLING_BYTES: &[u8] = b"\0\xff\x7f\"\n\r,;9-(";

fn damaged(random: &mut Rng, mut file: Vec<u8>) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..file.len());
        let end = file.len().min(at + random.usize(1..9));
        match random.u8(..8) {
            0 => file.truncate(at + 1),
            1 => drop(file.splice(at..at, file[at..end].to_vec())),
            2 => drop(file.drain(at + 1..end)),
            3..6 => file[at] ^= 1 << random.u8(..8),
            _ => file[at..end].fill(*random.choice(TELLING_BYTES).unwrap()),
        }
    }
    file
}

#[test]
fn damage_is_survived() {
    let mut random = Rng::with_seed(7);
    for (source, name, words) in [
        ("cube_fortran_big_endian.npy", "x.npy", "histogram x.npy --range 0 9"),
        ("dtypes/all.safetensors", "x.safetensors", "histogram x.safetensors --range 0 9"),
        ("stored.npz", "x.npz", "histogram x.npz"),
        ("deflated.npz", "x.npz", "broadcast copy 0 x.npz:turned"),
        ("depths/palette_2.png", "x.png", "confusion x.png x.png"),
        ("depths/interlaced_4.png", "x.png", "hamming x.png x.png"),
        ("pets.csv", "x.csv", "confusion x.csv:truth x.csv:3 --weights x.csv:weight"),
        ("pets.csv", "x.csv", "histogram x.csv:4"),
        ("tiff/big_palette.tif", "x.tif", "hamming x.tif x.tif"),
        ("tiff/tiff_lzw.tif", "x.tif", "hamming x.tif x.tif"),
        ("tiff/tiled.tif", "x.tif", "hamming x.tif x.tif"),
    ] {
        let (whole, mut refused) = (std::fs::read(fixture(source)).unwrap(), 0);
        for _ in 0..ROUNDS {
            let file = damaged(&mut random, whole.clone());
            let output = capped(words).within(&scratch(name, &file).0).finishes();
            let message = String::from_utf8_lossy(&output.stderr);
            if !output.status.success() {
                assert_eq!(output.status.code(), Some(1), "{}: {message}", file.escape_ascii());
                assert_says(&message, name);
                refused += 1;
            }
        }
        assert!(refused > 0, "{words}");
    }
}
