//! Every form of input reads as the values that were saved.

use crate::rig::{DEVICES, Npy, assert_says, fixture, npy_file, npy_header, scratch, twinops};
use std::ffi::OsStr;
use std::io::Write;

const CODES: [&str; 12] = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"];

/// What the command takes a file to hold. A plain `false` changes no dtype.
fn copied(input: impl AsRef<OsStr>) -> Npy {
    twinops("broadcast copy false").arg(input).on("cpu").saves()
}

#[test]
fn every_dtype_comes_back_as_numpy_saved_it() {
    for code in CODES {
        let expected = Npy::read(format!("dtypes/{code}.npy"));
        assert_eq!(copied(format!("dtypes/{code}.npy")), expected);
        assert_eq!(copied(format!("dtypes/all.safetensors:{code}")), expected);
    }
}

#[test]
fn fp8_is_widened_exactly() {
    for name in ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"] {
        let [narrow, wide] = ["", ".wide"].map(|end| format!("dtypes/fp8.safetensors:{name}{end}"));
        let text = |input| twinops("broadcast copy false").arg(input).writes("-o", "x.csv");
        assert_eq!(text(&narrow), text(&wide), "{name}");
        let counts = |input| twinops("histogram --range -3 3").arg(input).saves();
        assert_eq!(counts(&narrow), counts(&wide), "{name}");
    }
    let all = twinops("histogram fp8.safetensors --range 0 1").within(fixture("dtypes")).json();
    assert_eq!(all["tensors"]["e5m2"]["dtype"], "f8_e5m2");
    let scored = twinops("confusion fp8.safetensors:labels fp8.safetensors:e4m3fn --class-axis 1");
    assert_eq!(scored.within(fixture("dtypes")).json()["accuracy"], 1.0);
}

#[test]
fn big_endian_values_are_swapped() {
    for name in ["dtypes/i2", "dtypes/f4", "dtypes/u8", "empty"] {
        assert_eq!(copied(format!("{name}_big_endian.npy")), Npy::read(format!("{name}.npy")));
    }
}

#[test]
fn order_and_version_do_not_change_the_values() {
    for device in DEVICES {
        for name in [
            "cube_fortran.npy",
            "cube_fortran_big_endian.npy",
            "cube_version_2.npy",
            "stored.npz:cube",
            "stored.npz:turned",
            "deflated.npz:cube",
            "deflated.npz:turned",
        ] {
            let saved = twinops("broadcast copy false").arg(name).on(device).saves();
            assert_eq!(saved, Npy::read("cube.npy"), "{name} on {device}");
        }
    }
}

#[test]
fn scalars_and_empty_arrays_keep_their_shapes() {
    for name in ["scalar.npy", "empty.npy"] {
        assert_eq!(copied(name), Npy::read(name));
    }
}

#[test]
fn python_2_shapes_are_read() {
    for (shape, text) in [(&[2][..], "2L,"), (&[2, 1], "2L, 1L")] {
        // The data spells a long int too.
        let expected = Npy::of_i64(shape, [i64::from_le_bytes(*b"1L2L3L4L"), 5]);
        let file = npy_file(&npy_header("<i8", text), &expected.data);
        let (folder, path) = scratch("x.npy", &file);
        assert_eq!(copied(path), expected);

        let path = folder.path().join("x.npz");
        let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
        archive.start_file("x.npy", zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&file).unwrap();
        archive.finish().unwrap();
        assert_eq!(copied(path), expected);
    }
}

#[test]
fn misaligned_data_is_read() {
    let expected = Npy::of_i64(&[2], [-7, 1 << 40]);
    for padding in 0..8 {
        let header = npy_header("<i8", "2,") + &" ".repeat(padding);
        let (_folder, path) = scratch("odd.npy", &npy_file(&header, &expected.data));
        assert_eq!(copied(path), expected);
    }
}

#[test]
fn a_missing_or_unknown_name_lists_the_tensors() {
    let list = "the file has
  brain  bf16 [10, 20]
  dense/bias:0  f32 [3]
  half  f16 [10, 20]
  phase  c64 [1]
  weight  f32 [10, 20]
";
    assert_eq!(
        twinops("hamming model.safetensors cube.npy").fails(),
        format!("error: model.safetensors: choose a tensor with FILE:NAME; {list}")
    );
    assert_eq!(
        twinops("histogram model.safetensors:wieght --bins 2").fails(),
        format!("error: model.safetensors: there is no tensor \"wieght\"; {list}")
    );
    assert_says(&twinops("histogram cube.npy:x --bins 2").fails(), "cube.npy: only a .safetensors");
}

#[cfg(target_os = "linux")]
#[test]
fn paths_may_hold_colons_and_any_bytes() {
    use std::os::unix::ffi::OsStrExt;
    let copy = |from: &str, to: &[u8]| {
        scratch(OsStr::from_bytes(to), &std::fs::read(fixture(from)).unwrap())
    };

    let (_folder, path) = copy("cube.npy", b"12:30 \xff.safetensors:x.npy");
    assert_eq!(copied(path), Npy::read("cube.npy"));

    let (folder, _) = copy("pets.csv", b"12:30.csv");
    assert_eq!(copied(folder.path().join("12:30.csv:id")), Npy::of_i64(&[6], 1..7));

    let (_folder, path) = copy("model.safetensors", b"12:30 \xff.safetensors");
    let mut argument = path.into_os_string();
    argument.push(":dense/bias:0");
    assert_eq!(copied(argument).data, [10f32, 20.0, 30.0].map(f32::to_le_bytes).concat());
}
