//! `-o FILE`

use crate::rig::{Npy, assert_says, fixture, folder_of, npy_file, npy_header, scratch, twinops};
use safetensors::SafeTensors;
use std::fs;

#[test]
fn the_output_may_be_an_input() {
    // Longer than the writer's chunk.
    let len = (1 << 20) + 3;
    let header = format!("{:118}", npy_header("<i8", &format!("{len},")));
    let (folder, path) = scratch("x.npy", &npy_file(&header, &Npy::of_i64(&[], 0..len).data));
    twinops("broadcast add").arg(&path).arg(&path).arg("-o").arg(&path).on("cpu").prints();
    assert!(Npy::read(path) == Npy::of_i64(&[len as u64], (0..len).map(|value| 2 * value)));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_op_leaves_the_old_file() {
    let (_folder, path) = scratch("out.npy", b"old");
    twinops("confusion labels.npy predictions.npy -o").arg(&path).fails();
    assert_eq!(fs::read(path).unwrap(), b"old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_leaves_no_part_of_a_file() {
    use std::os::unix::process::ExitStatusExt;
    let folder = tempfile::tempdir().unwrap();
    // Writing past this limit raises a signal, which ends the program as Ctrl-C does.
    let script = r#"ulimit -c 0 && ulimit -f 1 && exec "$0" histogram "$1" --bins 9999 -o out.csv"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, crate::rig::BINARY]).arg(fixture("cube.npy")).current_dir(&folder);
    let status = shell.output().unwrap().status;
    // A parent such as Python may have left the signal ignored.
    assert!(status.signal().is_some() || status.code() == Some(1));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn bf16_is_saved_as_f32_with_a_note() {
    let (_folder, path) = scratch("out.npy", b"");
    let call = twinops("broadcast copy 0 model.safetensors:brain -o").arg(&path);
    let [stdout, stderr] = call.exits_with(0);
    assert_says(&stdout, "bf16 [10, 20]");
    assert_eq!(stderr, "note: .npy has no bf16, so the same values are saved as f32\n");
    assert_eq!(Npy::read(path), Npy::read("expected/brain_as_f32.npy"));
}

#[test]
fn safetensors_keep_each_dtype() {
    for name in
        ["dtypes/all.safetensors:b1", "dtypes/all.safetensors:u8", "model.safetensors:brain"]
    {
        let (file, tensor) = name.split_once(':').unwrap();
        let saved = twinops("broadcast copy false").arg(name).writes("-o", "out.safetensors");
        let original = fs::read(fixture(file)).unwrap();
        let [saved, original] = [&saved, &original].map(|it| SafeTensors::deserialize(it).unwrap());
        assert_eq!(saved.tensor("values").unwrap(), original.tensor(tensor).unwrap());
    }
}

#[test]
fn csv_has_a_form_for_each_result() {
    for (words, expected) in [
        ("histogram cube.npy --bins 2", "from,to,count\n0.0,11.5,12\n11.5,23.0,12\n"),
        (
            "confusion pets.csv:truth pets.csv:guess",
            "label,bird,cat,dog\nbird,1,0,0\ncat,0,2,1\ndog,0,1,1\n",
        ),
        ("hamming cube.npy cube.npy", "distance\n0\n"),
        ("broadcast copy 0 dtypes/f4.npy", "-1.5,-0.0,0.25\n1024.0,inf,NaN\n"),
        ("gather labels.npy rows.npy", "2\n0\n"),
    ] {
        assert_eq!(twinops(words).writes("-o", "out.csv"), expected.as_bytes(), "{words}");
    }
}

#[test]
fn a_name_is_never_a_formula() {
    let (folder, _) = scratch("x.csv", b"a\n=1+1\n\"@x,y\"\n");
    let saved = twinops("confusion x.csv:a x.csv:a").within(&folder).writes("-o", "out.csv");
    assert_eq!(saved, b"label,'=1+1,\"'@x,y\"\n'=1+1,1,0\n\"'@x,y\",0,1\n");
}

#[test]
fn an_impossible_output_is_named() {
    assert_says(&twinops("broadcast add 1 2 -o out.xlsx").rejects_usage(), "must end in .npy");
    let message = twinops("broadcast add 1 2 -o absent/out.npy").fails();
    assert_says(&message, "cannot save absent/out.npy");
    assert!(!fixture("absent").exists());
}

#[test]
fn outputs_are_checked_before_any_input_is_read() {
    for words in [
        "histogram none.npy -o absent/out.npy",
        "histogram none.npy --plot absent/out.png",
        "confusion none.npy none.npy -o absent/out.csv",
        "confusion none.npy none.npy --plot absent/out.svg",
        "search none.npy none.npy -o absent/out.npy",
        "hamming none.npy none.npy -o absent/out.npy",
        "gather none.npy none.npy -o cube.npy/out.npy",
        "broadcast add none.npy 1 -o absent/out.npy",
    ] {
        let path = words.rsplit(' ').next().unwrap();
        assert_says(&twinops(words).fails(), &format!("error: cannot save {path}"));
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let (folder, old) = scratch("old.npy", b"");
    let [link, new] = ["link.npy", "new.npy"].map(|name| folder.path().join(name));

    twinops("broadcast add 1 2 -o").arg(&new).prints();
    assert_eq!(mode(&new), mode(&old));

    fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&old, &link).unwrap();
    twinops("broadcast add 1 2 -o").arg(&link).prints();
    assert!(link.is_symlink());
    assert_eq!((mode(&old), Npy::read(&old)), (0o640, Npy::of_i64(&[], [3])));

    fs::set_permissions(&old, fs::Permissions::from_mode(0o440)).unwrap();
    assert_says(&twinops("broadcast add 1 2 -o").arg(&old).fails(), "the file is read-only");
}

#[test]
fn a_by_product_replaces_no_input_and_no_result() {
    let mask = std::fs::read(fixture("tiff/palette.png")).unwrap();
    let files = [("m.csv", &b"0,1\n"[..]), ("y.csv", b"0\n1\n"), ("gt/a.png", &mask)];
    let folder = folder_of(files);
    let call = |words: &str| twinops(words).within(&folder);
    assert_says(&call("confusion gt gt --per-file gt/a.png").rejects_usage(), "must end in .csv");
    for words in [
        "confusion y.csv y.csv --per-file y.csv",
        "confusion gt gt --map m.csv --per-file ./m.csv",
        "confusion gt gt --per-file o.csv -o gt/../o.csv",
        "confusion gt gt/*.png --plot gt/a.png",
        "histogram gt/a.png --plot gt/a.png",
    ] {
        assert_says(&call(words).fails(), "would replace this file");
    }
    for (name, contents) in files {
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), contents);
    }
}
