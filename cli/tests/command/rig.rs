//! Running the command, and reading what it saves.

use assert_cmd::Command;
use serde_json::Value;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const BINARY: &str = env!("CARGO_BIN_EXE_twinops");

/// The devices that every machine has.
pub const DEVICES: &[&str] = if cfg!(feature = "sim") { &["cpu", "sim"] } else { &["cpu"] };

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// What NumPy or scikit-learn answered.
pub fn answer(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(&format!("expected/{name}.json"))).unwrap())
        .unwrap()
}

/// A call of the command, from the fixtures' folder.
pub struct Call(Command);

pub fn twinops(words: &str) -> Call {
    call(Command::new(BINARY), words)
}

/// With 200 MB of address space, where that can be set.
pub fn capped(words: &str) -> Call {
    capped_at(200_000, words)
}

pub fn capped_at(kilobytes: u64, words: &str) -> Call {
    if !cfg!(target_os = "linux") {
        return twinops(words);
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit -v {kilobytes} && exec "$0" "$@""#), BINARY]);
    // A backtrace needs much.
    shell.env("RUST_BACKTRACE", "0");
    call(shell, words)
}

fn call(mut command: Command, words: &str) -> Call {
    command.current_dir(fixture("")).args(words.split(' ')).timeout(Duration::from_secs(120));
    Call(command)
}

impl Call {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    /// Runs it from another folder.
    pub fn within(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn threads(mut self, threads: usize) -> Self {
        self.0.env("RAYON_NUM_THREADS", threads.to_string());
        self
    }

    pub fn finishes(mut self) -> std::process::Output {
        self.0.output().unwrap()
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.arg("--json").prints()).unwrap()
    }

    /// The file that an option such as `-o` writes.
    pub fn writes(self, option: &str, name: &str) -> Vec<u8> {
        let (_folder, path) = scratch(name, b"");
        self.arg(option).arg(&path).prints();
        std::fs::read(path).unwrap()
    }

    pub fn on(self, device: &str) -> Self {
        self.arg("--device").arg(device)
    }

    /// Its stdout and stderr, once it has exited with `status`.
    pub fn exits_with(mut self, status: i32) -> [String; 2] {
        let finished = self.0.assert().code(status);
        let output = finished.get_output();
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8(bytes.clone()).unwrap())
    }

    pub fn prints(self) -> String {
        let [stdout, stderr] = self.exits_with(0);
        assert_eq!(stderr, "");
        stdout
    }

    pub fn fails(self) -> String {
        self.complains(1)
    }

    pub fn rejects_usage(self) -> String {
        self.complains(2)
    }

    pub fn saves(self) -> Npy {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.npy");
        self.arg("-o").arg(&path).prints();
        Npy::read(path)
    }

    fn complains(self, status: i32) -> String {
        let [stdout, stderr] = self.exits_with(status);
        assert_eq!(stdout, "");
        stderr
    }
}

#[derive(Debug, PartialEq)]
pub struct Npy {
    pub descr: String,
    pub shape: Vec<u64>,
    pub data: Vec<u8>,
}

impl Npy {
    /// Reads a row-major file. A relative path is a fixture's.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let file = std::fs::read(fixture("").join(path)).unwrap();
        let mut data = &file[..];
        let header = npyz::NpyHeader::from_reader(&mut data).unwrap();
        assert_eq!(header.order(), npyz::Order::C);
        Self { descr: header.dtype().descr(), shape: header.shape().to_vec(), data: data.to_vec() }
    }

    pub fn of_i64(shape: &[u64], values: impl IntoIterator<Item = i64>) -> Self {
        let data = values.into_iter().flat_map(i64::to_le_bytes).collect();
        Self { descr: "'<i8'".into(), shape: shape.to_vec(), data }
    }
}

/// A version 1 .npy file with any header, and no padding.
pub fn npy_file(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn npy_header(descr: &str, shape: &str) -> String {
    format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape})}}")
}

/// Saves an array of one of NumPy's dtypes, such as `<f4`.
pub fn save<const SIZE: usize>(
    path: PathBuf,
    descr: &str,
    shape: &str,
    values: impl IntoIterator<Item = [u8; SIZE]>,
) {
    let data: Vec<_> = values.into_iter().flatten().collect();
    std::fs::write(path, npy_file(&npy_header(descr, shape), &data)).unwrap();
}

pub fn safetensors_file(header: &str) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat()
}

/// A model of that many empty tensors, from `layer.0.weight` on.
pub fn model_file(layers: usize) -> Vec<u8> {
    let entry = |layer| {
        format!(r#""layer.{layer}.weight":{{"dtype":"U8","shape":[0],"data_offsets":[0,0]}}"#)
    };
    safetensors_file(&format!("{{{}}}", Vec::from_iter((0..layers).map(entry)).join(",")))
}

/// Writes a file in a folder that lasts as long as the first of the pair.
pub fn scratch(name: impl AsRef<Path>, contents: &[u8]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    (folder, path)
}

/// A folder with these files, whose names may start with subfolders.
pub fn folder_of<N: AsRef<Path>, C: AsRef<[u8]>>(
    files: impl IntoIterator<Item = (N, C)>,
) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
