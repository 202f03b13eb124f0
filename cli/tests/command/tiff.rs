//! TIFF masks, and masks of colours.

use crate::rig::{DEVICES, assert_says, fixture, scratch, twinops};
use serde_json::{Value, json};

fn image(level: impl Fn(u64) -> u64) -> Value {
    (0..18).map(|y| (0..20).map(|x| level((y * 20 + x) % 7)).collect::<Value>()).collect()
}

fn values(name: &str) -> Value {
    twinops(&format!("broadcast copy 0 tiff/{name}.tif")).json()["values"].take()
}

#[test]
fn samples_are_read_as_they_are_stored() {
    let names =
        "tiff_lzw packbits palette tiled signed white_is_zero big_palette grey_as_rgb overview";
    for name in names.split(' ') {
        assert_eq!(values(name), image(|level| level), "{name}");
    }
    assert_eq!(values("bits"), image(|level| (level == 1).into()));
    assert_eq!(values("stack"), json!([image(|level| level), image(|level| level + 1)]));
    assert_eq!(twinops("confusion tiff/float.tif tiff/palette.png").json()["accuracy"], 1.0);
}

#[test]
fn tiles_may_overhang_the_image() {
    let nonzero =
        |name| twinops(&format!("broadcast greater tiff/{name} 0")).json()["values"].take();
    assert_eq!(nonzero("noise_bits.tif"), nonzero("noise.npy"));
    for name in ["noise", "noise_floats", "noise_planes"] {
        let found = twinops(&format!("confusion tiff/{name}.tif tiff/noise.npy")).json();
        assert_eq!(found["accuracy"], 1.0, "{name}");
    }
}

#[test]
fn a_stack_is_not_taken_for_its_first_frame() {
    assert_eq!(twinops("broadcast copy 0 tiff/imagej.tif").json()["shape"], json!([2, 5, 6]));
    for name in ["imagej_truncated", "truncated"] {
        assert_says(&twinops(&format!("bincount tiff/{name}.tif")).fails(), "only its first page");
    }
    assert_says(&twinops("bincount tiff/animated.png").fails(), "an animation of 2 frames");
}

#[test]
fn what_is_no_mask_is_refused() {
    for (words, reason) in [
        ("histogram tiff/jpeg.tif", "compressed as JPEG"),
        ("histogram tiff/zstd.tif", "compressed by ZSTD, which is not read"),
        ("histogram tiff/lzma.tif", "compressed by LZMA, which is not read"),
        ("histogram tiff/planes.tif", "RGB with the colour [0, 1, 2] at pixel x=0, y=0"),
        ("confusion tiff/stack.tif tiff/stack.tif --classes 7", "7 at pixel x=6, y=0 of page 1"),
    ] {
        assert_says(&twinops(words).fails(), reason);
    }
    let (_folder, path) = scratch("x.png", &std::fs::read(fixture("tiff/bits.tif")).unwrap());
    assert_says(&twinops("histogram").arg(path).fails(), "its name must end in .tif");
}

#[test]
fn a_map_gives_the_classes_of_colours() {
    let map = |count: u8, last: i32| {
        let class = |level| if level == 6 { last } else { i32::from(level) };
        let row = |it: u8| format!("{},{},{},{}\n", 3 * it, 3 * it + 1, 3 * it + 2, class(it));
        scratch("map.csv", String::from_iter((0..count).map(row)).as_bytes())
    };
    let call = |name| twinops(&format!("confusion tiff/{name} tiff/tiled.tif --ignore -1 --map"));
    let names = "colours.png colours.tif planes.tif palette.png palette.tif big_palette.tif";
    for (name, device) in names.split(' ').zip(DEVICES.iter().cycle()) {
        for (last, samples) in [(6, 51.0), (-1, 0.0)] {
            let (_folder, path) = map(7, last);
            let found = call(name).arg(path).on(device).json();
            assert_eq!(found["accuracy"], 1.0, "{name}");
            assert_eq!(found["support"][6].as_f64().unwrap_or(0.0), samples, "{name}");
        }
        let (_folder, short) = map(6, 6);
        let message = call(name).arg(short).fails();
        assert_says(&message, "the colour [18, 19, 20] at pixel x=6, y=0 is not in the map");
    }
    let (_folder, path) = map(7, 6);
    let of_arrays = twinops("confusion labels.npy labels.npy --map-predictions").arg(path);
    assert_says(&of_arrays.fails(), "labels.npy is not a PNG or TIFF image");
}
