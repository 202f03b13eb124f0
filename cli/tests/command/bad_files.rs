//! A file that cannot be read is named, with the reason.

use crate::rig::{
    assert_says, capped, fixture, model_file, npy_file, npy_header, safetensors_file, scratch,
    twinops,
};
use std::path::Path;

fn refusal(path: &Path) -> String {
    let message = capped("histogram --bins 2").arg(path).on("cpu").fails();
    assert_says(&message, &format!("error: {}: ", path.display()));
    message
}

fn refusal_of(name: &str, contents: &[u8]) -> String {
    refusal(&scratch(name, contents).1)
}

#[test]
fn unsupported_arrays() {
    for (input, reason) in [
        ("refused/complex.npy", "not '<c8'"),
        ("refused/text.npy", "not '<U3'"),
        ("refused/objects.npy", "not '|O'"),
        ("refused/records.npy", "not that of a plain array"),
        ("refused/rank_9.npy", "more than 8 axes"),
        ("generate.py", "not a .npy file"),
        ("../command", "the folder has no PNG files"),
        ("refused/colour.png", "the image is RGB"),
        ("absent.npy", "os error 2"),
    ] {
        assert_says(&refusal(input.as_ref()), reason);
    }
    let message = twinops("histogram model.safetensors:phase --bins 2").fails();
    assert_says(&message, "model.safetensors: the tensor \"phase\" is C64");
}

#[test]
fn other_images_are_named_by_their_format() {
    for (name, start, reason) in [
        ("x.tif", &b"II*\0\x08\0\0\0"[..], "truncated, corrupt or not a TIFF"),
        ("x.gtiff", b"MM\0+\0\x08\0\0", "a TIFF image, so its name must end in .tif"),
        ("x.png", b"\xff\xd8\xff\xe0\0\x10JFIF", "in JPEG format"),
        ("x.gif", b"GIF89a", "in GIF format"),
        ("x.bmp", b"BM", "in BMP format"),
        ("x.webp", b"RIFF\0\0\0\0WEBPVP8L", "in WEBP format"),
        ("x.jpg", b"\x89PNG\r\n\x1a\n", "a PNG image, so its name must end in .png"),
    ] {
        let (folder, path) = scratch(name, &[start, &[0; 32]].concat());
        assert_says(&refusal(&path), reason);
        assert_says(&twinops("histogram .").within(&folder).fails(), reason);
    }
}

#[test]
fn files_cut_short_anywhere() {
    for name in [
        "cube.npy",
        "cube_version_2.npy",
        "model.safetensors",
        "deflated.npz",
        "masks/truth/field.png",
    ] {
        let whole = std::fs::read(fixture(name)).unwrap();
        let name = name.rsplit('/').next().unwrap();
        for len in [0, 5, 9, 11, 60, 128, 200, whole.len() - 1] {
            let reason = if len < 12 { name } else { "truncated" };
            assert_says(&refusal_of(name, &whole[..len]), reason);
        }
    }
}

#[test]
fn npy_headers_that_promise_too_much() {
    for (shape, reason) in [
        ("1000000, 1000000", "promises f64 [1000000, 1000000], but 8 bytes follow"),
        ("4294967296, 4294967296", "but 8 bytes follow"),
        ("2305843009213693952,", "but 8 bytes follow"),
        ("4294967296, 4294967296, 0", "past the limit"),
        ("99999999999999999999999,", "corrupt"),
        ("-1,", "corrupt"),
    ] {
        for descr in ["<f8", ">f8"] {
            assert_says(
                &refusal_of("x.npy", &npy_file(&npy_header(descr, shape), &[0; 8])),
                reason,
            );
        }
    }
    assert_says(&refusal_of("x.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{"), "past the limit");
    assert_says(&refusal_of("x.npy", &npy_file(&"{".repeat(9000), &[])), "plain array");
}

#[test]
fn safetensors_headers_that_promise_too_much() {
    let header = r#"{"x":{"dtype":"U8","shape":[9000000000000],"data_offsets":[0,9000000000000]}}"#;
    assert_says(&refusal_of("x.safetensors", &safetensors_file(header)), "truncated");
    assert_says(&refusal_of("x.safetensors", &[0xff; 64]), "header too large");

    // Together these end just short of 2^64 bytes.
    let len = u64::MAX / 8;
    let entry = |i| {
        let offsets = [i * len, (i + 1) * len];
        format!(r#""{i}":{{"dtype":"U8","shape":[{len}],"data_offsets":{offsets:?}}}"#)
    };
    let header = format!("{{{}}}", (0..8).map(entry).collect::<Vec<_>>().join(","));
    assert_says(&refusal_of("x.safetensors", &safetensors_file(&header)), "truncated");
}

#[test]
fn a_png_that_promises_too_much() {
    let mut file = Vec::new();
    let mut png = png::Encoder::new(&mut file, 1 << 21, 1 << 21).write_header().unwrap();
    png.write_chunk(png::chunk::IDAT, &[0; 100]).unwrap();
    drop(png);
    assert_says(&refusal_of("x.png", &file), "promises 2097152x2097152 pixels");
}

#[test]
fn archives_that_are_wrong_about_their_members() {
    let refusal = |archive: &[u8]| {
        capped("broadcast add 0 x.npz:cube").within(&scratch("x.npz", archive).0).fails()
    };
    let whole = std::fs::read(fixture("stored.npz")).unwrap();
    let edited =
        |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let find = |part: &[u8]| whole.windows(part.len()).position(|window| window == part).unwrap();

    let shape = edited(find(b"(2, 3, 4), }"), b"(9999999999999,), }");
    assert_says(&refusal(&shape), "promises i32 [9999999999999], but 96 bytes follow");
    let size = edited(find(b"PK\x01\x02") + 24, &4_000_000_000u32.to_le_bytes());
    assert_says(&refusal(&size), "x.npz: the array \"cube\": truncated or corrupt");
    let value = edited(find(&23i32.to_le_bytes()), &[24]);
    assert_says(&refusal(&value), "x.npz:cube: corrupt: the checksum does not match");
}

#[test]
fn absurd_requests_are_refused_at_once() {
    let labels =
        npy_file(&npy_header("<i8", "2,"), &[1i64, 1_000_000_000].map(i64::to_le_bytes).concat());
    let (folder, _) = scratch("x.npy", &labels);
    std::fs::copy(fixture("rows.npy"), folder.path().join("codes.npy")).unwrap();
    for (words, reason) in [
        ("histogram x.npy --bins 1099511627776", "bins are past the limit of 33554432"),
        ("histogram x.npy --bins 33554432", "out of memory"),
        ("confusion x.npy x.npy", "x.npy: the class 1000000000 at position [1] is past the limit"),
        ("confusion x.npy x.npy --classes 1000000001", "classes are past the limit of 32768"),
        ("confusion x.npy x.npy --classes 32768", "out of memory"),
        ("search codes.npy codes.npy -k 1099511627776", "1099511627776"),
    ] {
        assert_says(&capped(words).within(&folder).fails(), reason);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn many_small_allocations_past_a_limit_are_an_error() {
    let (folder, _) =
        scratch("x.csv", ",".repeat(1 << 20).replacen(",,", "a,", 1).repeat(2).as_bytes());
    let message = crate::rig::capped_at(60_000, "histogram x.csv:a").within(&folder).fails();
    assert_says(&message, "error: out of memory");
}

#[test]
fn a_mistyped_name_among_many_gets_the_nearest_few() {
    let names: Vec<_> = (0..2000).map(|layer| format!("layer.{layer}.weight")).collect();
    let table = format!("{}\n{}\n", names.join(","), ["1"; 2000].join(","));
    for (file, contents) in [("x.csv", table.into()), ("x.safetensors", model_file(2000))] {
        let (folder, _) = scratch(file, &contents);
        let refusal =
            |part| twinops(&format!("broadcast add 0 {file}{part}")).within(&folder).fails();
        for part in [":layer.1234.wieght", ":1234.weight"] {
            let message = refusal(part);
            assert_says(message.lines().nth(1).unwrap(), "layer.1234.weight");
            assert_eq!(message.lines().nth(6), Some("  and 1995 more that are less like it"));
        }
        assert_eq!(refusal("").lines().nth(13), Some("  and 1988 more"));
    }
}

#[test]
fn text_from_outside_stays_text() {
    let listing = twinops("histogram escapes.safetensors:x").fails();
    assert_says(&listing, r"  \u{1b}[2J\u{9b}\u{202e}red\nerror: forged  f64 [1]");

    let json = twinops("histogram escapes.safetensors --json").prints();
    assert_says(&json, r#""\u001b[2J\u009b\u202ered\nerror: forged""#);

    let misplaced = r#"{"\u001b[2J":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}"#;
    for message in [
        refusal_of("x.safetensors", &safetensors_file(misplaced)),
        refusal_of("x.npy", &npy_file("{\x1b[2J", &[])),
        twinops("histogram \x1b[2J.npy --bins 2").fails(),
        twinops("histogram cube.npy \x1b[2J.npy --bins 2").rejects_usage(),
    ] {
        assert_says(&message, r"\u{1b}[2J");
        assert!(!message.contains('\x1b'));
    }
}
