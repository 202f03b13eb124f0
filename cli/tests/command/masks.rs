//! PNG masks, singly and in folders.

use crate::rig::{DEVICES, answer, assert_says, capped_at, fixture, scratch, twinops};
use png::{BitDepth, ColorType};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

fn copy_of_masks() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for folder in ["truth", "guess"] {
        fs::create_dir(root.path().join(folder)).unwrap();
        for name in ["field", "street"].map(|name| format!("{folder}/{name}.png")) {
            fs::copy(fixture("masks").join(&name), root.path().join(name)).unwrap();
        }
    }
    root
}

#[test]
fn indices_and_grey_levels_are_not_scaled() {
    let kinds = ["palette", "grey", "interlaced"];
    let narrow = kinds.into_iter().flat_map(|kind| [1, 2, 4, 8].map(|bits| (kind, bits)));
    for (kind, bits) in narrow.chain([("grey", 16)]) {
        let row = |y| (0..11).map(|x| (y * 11 + x) * 1001 % (1 << bits)).collect::<Value>();
        let read = twinops(&format!("broadcast copy 0 depths/{kind}_{bits}.png")).json();
        assert_eq!(read["values"], (0..5).map(row).collect::<Value>(), "{kind} {bits}");
    }
}

/// An image two pixels wide.
fn png_file(color: ColorType, depth: BitDepth, samples: &[u16]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, (samples.len() / color.samples() / 2) as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    let skipped = usize::from(depth == BitDepth::Eight);
    let bytes = samples.iter().flat_map(|sample| sample.to_be_bytes().into_iter().skip(skipped));
    encoder.write_header().unwrap().write_image_data(&Vec::from_iter(bytes)).unwrap();
    file
}

#[test]
fn grey_may_be_saved_as_rgb_and_with_opaque_alpha() {
    let folder = tempfile::tempdir().unwrap();
    for (depth, last) in [(BitDepth::Eight, 200), (BitDepth::Sixteen, 300)] {
        for (color, copies) in
            [(ColorType::GrayscaleAlpha, 1), (ColorType::Rgb, 3), (ColorType::Rgba, 3)]
        {
            let pixel = |grey| {
                let channels = 0..color.samples();
                channels.map(move |channel| if channel < copies { grey } else { u16::MAX })
            };
            let samples: Vec<_> = [0, 1, 2, last].into_iter().flat_map(pixel).collect();
            let path = folder.path().join(format!("{color:?}{depth:?}.png"));
            fs::write(&path, png_file(color, depth, &samples)).unwrap();
            let read = twinops("broadcast copy 0").arg(path).json();
            assert_eq!(read["values"], json!([[0, 1], [2, last]]), "{color:?} {depth:?}");
        }
    }
    let found = twinops("histogram . --bins 3").within(&folder).json();
    assert_eq!(found["counts"], json!([18, 0, 6]));
}

#[test]
fn colour_and_transparency_are_refused_at_their_pixel() {
    const FULL: u16 = u16::MAX;
    for (color, depth, last, reason) in [
        (ColorType::Rgb, BitDepth::Eight, &[7, 7, 8][..], "RGB with the colour [7, 7, 8]"),
        (ColorType::Rgba, BitDepth::Sixteen, &[7, 263, 7, FULL], "RGB with the colour [7, 263, 7]"),
        (ColorType::Rgba, BitDepth::Eight, &[7, 7, 7, 0], "transparent (alpha 0)"),
        (ColorType::GrayscaleAlpha, BitDepth::Sixteen, &[7, 255], "transparent (alpha 255)"),
    ] {
        let samples = [&vec![FULL; 5 * last.len()], last].concat();
        let (folder, _) = scratch("x.png", &png_file(color, depth, &samples));
        let message = twinops("confusion . .").within(&folder).fails();
        assert_says(&message, &format!("x.png: the image is {reason} at pixel x=1, y=2"));
    }
}

#[test]
fn two_folders_give_scikit_learns_metrics() {
    let expected = answer("masks");
    for device in DEVICES {
        let found = twinops("confusion masks/truth masks/guess --ignore 255").on(device).json();
        assert_eq!(found["matrix"], expected["matrix"]);
        for (found, expected) in [
            (&found["accuracy"], &expected["accuracy"]),
            (&found["kappa"], &expected["kappa"]),
            (&found["matthews"], &expected["matthews"]),
            (&found["recall"][3], &expected["recall"][2]),
            (&found["macro"]["iou"], &expected["macro_iou"]),
            (&found["weighted"]["precision"], &expected["weighted_precision"]),
        ] {
            assert!((found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() < 1e-12);
        }
        assert_eq!(found["iou"].get(2), Some(&json!(null)));
    }
    assert_eq!(twinops("histogram masks/guess --bins 4").json()["counts"], expected["counts"]);
    let printed = twinops("hamming masks/truth masks/truth").prints();
    assert_eq!(printed, "2 masks on cpu: 0 of 2040 bits differ\n");
}

#[test]
fn a_void_label_that_is_counted_is_noted() {
    let [_, notes] = twinops("confusion masks/truth masks/guess").exits_with(0);
    assert_says(&notes, "add --ignore 255");
    twinops("confusion masks/truth masks/truth").prints();
}

#[test]
fn many_masks_keep_their_partners() {
    let root = copy_of_masks();
    for (copy, folder) in (0..300).flat_map(|copy| [(copy, "truth"), (copy, "guess")]) {
        let (folder, name) = (root.path().join(folder), ["field.png", "street.png"][copy % 2]);
        fs::copy(folder.join(name), folder.join(format!("{copy}.png"))).unwrap();
    }
    let found = twinops("confusion truth guess --ignore 255").within(&root).json();
    let cells = |json: &Value| {
        serde_json::from_value::<Vec<Vec<u64>>>(json["matrix"].clone()).unwrap().concat()
    };
    assert_eq!(
        cells(&found),
        Vec::from_iter(cells(&answer("masks")).iter().map(|count| 151 * count))
    );
}

#[test]
fn many_threads_decode_in_little_address_space() {
    let (folder, mut file) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut png = png::Encoder::new(&mut file, 1024, 1024).write_header().unwrap();
    png.write_image_data(&vec![0; 1 << 20]).unwrap();
    png.finish().unwrap();
    (0..20).for_each(|name| fs::write(folder.path().join(format!("{name}.png")), &file).unwrap());
    for kilobytes in [100_000, 140_000, 200_000, 400_000] {
        let found = capped_at(kilobytes, "hamming . .").threads(64).within(&folder).json();
        assert_eq!([&found["distance"], &found["bits"]], [0, 20 << 23]);
    }
}

#[test]
fn a_white_foreground_is_not_taken_for_void() {
    let folder = tempfile::tempdir().unwrap();
    for (name, depth, level) in [
        ("one.png", BitDepth::Eight, 1),
        ("white.png", BitDepth::Eight, 255),
        ("deep.png", BitDepth::Sixteen, u16::MAX),
    ] {
        fs::write(folder.path().join(name), png_file(ColorType::Grayscale, depth, &[0, level]))
            .unwrap();
    }
    for (inputs, status) in [
        ("white.png one.png", 0),
        ("one.png white.png", 0),
        ("white.png one.png --classes 2", 1),
        ("deep.png one.png", 1),
    ] {
        let [_, message] =
            twinops(&format!("confusion {inputs}")).within(&folder).exits_with(status);
        assert_says(&message, "if it is the foreground");
        assert!(!message.contains("--ignore"), "{message}");
    }
    twinops("confusion white.png white.png").within(&folder).prints();
}

#[test]
fn clutter_is_ignored() {
    let root = copy_of_masks();
    for name in
        ["truth/._field.png", "truth/.DS_Store", "guess/Thumbs.db", "guess/field.png.aux.xml"]
    {
        fs::write(root.path().join(name), "clutter").unwrap();
    }
    fs::create_dir(root.path().join("guess/old.png")).unwrap();
    fs::rename(root.path().join("guess/field.png"), root.path().join("guess/field.PNG")).unwrap();
    let found = twinops("confusion truth guess/ --ignore 255").within(&root).json();
    assert_eq!(found["matrix"], answer("masks")["matrix"]);
}

#[cfg(unix)]
#[test]
fn the_mask_at_fault_is_named() {
    let root = copy_of_masks();
    let refusal = |words| twinops(words).within(&root).fails();
    assert_says(
        &refusal("confusion truth guess --classes 4"),
        "truth/field.png: the class 255 at pixel x=5, y=2 is outside 0..4",
    );
    assert_says(&refusal("confusion truth guess/field.png"), "two folders or two files");

    fs::copy(fixture("depths/grey_1.png"), root.path().join("guess/street.png")).unwrap();
    assert_says(
        &refusal("confusion truth guess"),
        "truth/street.png is 7x9 pixels, but guess/street.png is 11x5 pixels",
    );
    fs::remove_file(root.path().join("guess/field.png")).unwrap();
    for words in ["confusion truth guess", "hamming guess truth"] {
        assert_says(&refusal(words), "truth/field.png has no file of the same name in guess");
    }
}
