//! Running cargo for the device.

use crate::rust_src::RustSrc;
use crate::{Error, Result};
use fnv::FnvBuildHasher;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// For every crate. Each function is compiled where it is called, so a kernel needs no linker.
const RUSTFLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_75",
    "--emit=asm",
    "-Zcross-crate-inline-threshold=always",
    // These passes would copy a barrier into the arms of a branch (rust-lang/rust#137086).
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
];

/// For the kernels' own crate.
const KERNEL_FLAGS: &[&str] = &[
    "-Zcrate-attr=feature(abi_ptx)",
    "-Aunused-features",
    // A unit for each module, and so for each kernel, which is kept until the kernel changes.
    "-Ccodegen-units=4096",
    // Incremental builds turn this off, but it leaves LLVM less to do.
    "-Zinline-mir=yes",
    // One round of optimisation leaves panics and arrays on the stack that a second removes.
    "-Zthinlto=yes",
    "-Cllvm-args=-import-instr-limit=100000",
    // A call or a loop over an array would put arguments and arrays on the stack.
    "-Cllvm-args=-inline-all-viable-calls",
    "-Cllvm-args=-unroll-threshold=1000000",
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
    // Merging the arms of a choice would turn their constant indices back into variables.
    "-Cllvm-args=-sink-common-insts=false",
    "-Cllvm-args=-hoist-common-insts=false",
];

/// A crate that goes into the kernels.
pub struct Crate {
    pub name: String,
    /// `None` if it comes from a registry or from git.
    pub folder: Option<PathBuf>,
}

/// The text of each assembly file.
pub struct Assembly {
    pub own: Vec<String>,
    pub dependencies: Vec<String>,
}

pub struct DeviceCargo<'a> {
    kernels: &'a Path,
    /// A folder of its own, since the cargo that runs a build script holds a lock on the usual one.
    target: PathBuf,
}

impl<'a> DeviceCargo<'a> {
    pub fn new(kernels: &'a Path, target: &Path) -> Self {
        Self { kernels, target: target.join("device") }
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(self.kernels).args([subcommand, "--target", TARGET]);
        cargo
    }

    pub fn command(&self, subcommand: &str) -> Command {
        let mut cargo = self.cargo(subcommand);
        cargo
            .args(["--lib", "--profile", "ptx", "-Zbuild-std=core", "-Ztrim-paths", "--target-dir"])
            .arg(&self.target);
        for setting in [
            "inherits='release'",
            "opt-level=3",
            "debug=false",
            "overflow-checks=false",
            "debug-assertions=false",
            "panic='abort'",
            "lto=false",
            "codegen-units=1",
            // A panic's file goes into the PTX, which should be the same on any machine.
            "trim-paths=true",
        ] {
            cargo.args(["--config", &format!("profile.ptx.{setting}")]);
        }
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            // This variable overrides RUSTFLAGS, and a build script inherits it.
            .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"))
            .env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    }

    /// The kernels' crate first.
    pub fn crates(&self) -> Result<Vec<Crate>> {
        let mut tree = self.cargo("tree");
        tree.args(["--edges", "normal,no-proc-macro", "--prefix", "none"]).stderr(Stdio::inherit());
        let tree = Some(tree.output()?)
            .filter(|tree| tree.status.success())
            .ok_or(Error::Cargo("tree"))?;
        let of_line = |line: &str| {
            let (name, rest) = line.split_once(' ')?;
            let source = rest.split_once(" (").and_then(|(_, source)| source.strip_suffix(')'));
            let folder = source.map(PathBuf::from).filter(|folder| folder.is_absolute());
            Some(Crate { name: name.into(), folder })
        };
        let lines = String::from_utf8_lossy(&tree.stdout);
        Ok(lines.lines().filter(|line| !line.ends_with("(*)")).filter_map(of_line).collect())
    }

    pub fn compile(&self, flags: &[&str]) -> Result<Assembly> {
        if !RustSrc::find()?.is_there() {
            return Err(Error::NoRustSrc);
        }
        // Projects may share a target folder.
        let own =
            self.target.join(format!("{:016x}", FnvBuildHasher::default().hash_one(self.kernels)));
        fs::create_dir_all(&own)?;
        let lock = File::create(own.join("lock"))?;
        lock.lock()?;

        // Units get new names in each compilation, and none is written if cargo finds nothing to do.
        let (new, units) = (own.join("new"), own.join("units"));
        if new.exists() {
            fs::remove_dir_all(&new)?;
        }
        let flag =
            |name: &str, folder: &Path| OsString::from_iter([name.as_ref(), folder.as_os_str()]);
        let built = self
            .command("rustc")
            .args(["--message-format", "json-render-diagnostics", "--crate-type", "rlib", "--"])
            .args(KERNEL_FLAGS)
            .args(flags)
            .args([flag("-Ztemps-dir=", &new), flag("-Cincremental=", &own.join("incremental"))])
            .stderr(Stdio::inherit())
            .output()?;
        if !built.status.success() {
            return Err(Error::Cargo("rustc"));
        }
        // That folder also has what other projects and other flags left. Cargo names this build's files.
        let shared = self.target.join(TARGET).join("ptx/deps");
        let messages = String::from_utf8_lossy(&built.stdout);
        if new.exists() {
            // rustc puts a crate's only unit with the dependencies.
            let last = messages
                .lines()
                .rfind(|line| line.contains("compiler-artifact"))
                .unwrap_or_default();
            for only in assembly_in(&shared, |stem| last.contains(stem))? {
                fs::rename(only, new.join("only.s"))?;
            }
            if units.exists() {
                fs::remove_dir_all(&units)?;
            }
            fs::rename(&new, &units)?;
        }
        let read =
            |paths: Vec<PathBuf>| paths.iter().map(fs::read_to_string).collect::<io::Result<_>>();
        let dependencies = read(assembly_in(&shared, |stem| messages.contains(stem))?)?;
        Ok(Assembly { own: read(assembly_in(&units, |_| true)?)?, dependencies })
    }
}

fn assembly_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.strip_suffix(".s").is_some_and(&is_wanted)
    });
    paths.sort();
    Ok(paths)
}
