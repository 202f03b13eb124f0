//! With the feature `cuda`: embeds the kernels' PTX, compiling it first if ptx/ is out of date, and
//! answers cust's request to link the driver.

#[allow(dead_code, reason = "xtask uses the rest")]
#[path = "build/compile.rs"]
mod compile;
#[path = "build/split.rs"]
mod split;

use compile::Result;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_some() && env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        let (root, out) =
            (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
        embed(&current_ptx(&root, &out)?, &root, &out)?;
        stand_in_for_the_driver(&out)?;
    }
    Ok(())
}

fn current_ptx(root: &Path, out: &Path) -> Result<PathBuf> {
    let (committed, fresh) = (root.join("ptx"), out.join("ptx"));
    println!("cargo::rerun-if-changed=ptx");
    // A published package has no kernel source, and pins the version that its PTX came from.
    if !root.join(compile::SOURCES[0]).exists() {
        return Ok(committed);
    }
    compile::SOURCES
        .iter()
        .chain([&compile::LOCK])
        .for_each(|source| println!("cargo::rerun-if-changed={source}"));
    if compile::is_current(root, &committed)? {
        return Ok(committed);
    }
    compile::build(root, &fresh)?;
    println!(
        "cargo::warning=ptx/ is out of date, so the kernels were compiled; `cargo xtask ptx` refreshes it"
    );
    Ok(fresh)
}

/// Paths go by way of the package's root, since cargo may reuse this list for a copy elsewhere.
fn embed(folder: &Path, root: &Path, out: &Path) -> Result<()> {
    let entry = |(name, path): &(String, PathBuf)| {
        let path = match path.strip_prefix(root) {
            Ok(within) if !path.starts_with(out) => {
                format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/", {within:?})"#)
            }
            _ => format!("{path:?}"),
        };
        format!("({name:?}, include_str!({path})),\n")
    };
    let entries: String = compile::kernels_in(folder)?.iter().map(entry).collect();
    Ok(fs::write(out.join("ptx.rs"), format!("&[{entries}]"))?)
}

/// cust links `-lcuda`, though `forward.rs` defines all that it calls. An empty archive satisfies
/// the linker, but would hide a real library from a program that makes driver calls of its own.
fn stand_in_for_the_driver(out: &Path) -> Result<()> {
    let mut folders = find_cuda_helper::find_cuda_lib_dirs();
    let compiler = Command::new("cc").arg("-print-file-name=libcuda.so").output();
    folders.extend(
        compiler.ok().and_then(|found| {
            Some(Path::new(str::from_utf8(&found.stdout).ok()?).parent()?.into())
        }),
    );
    if !folders.iter().any(|folder| folder.join("libcuda.so").exists()) {
        fs::write(out.join("libcuda.a"), "!<arch>\n")?;
        println!("cargo::rustc-link-search=native={}", out.display());
    }
    Ok(())
}
