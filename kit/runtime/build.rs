//! With the feature `cuda`: answers cust's request to link the driver.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_some() && env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        stand_in_for_the_driver(&PathBuf::from(env::var("OUT_DIR")?))?;
    }
    Ok(())
}

/// cust links `-lcuda`, though `forward.rs` defines all that it calls. An empty archive satisfies
/// the linker, but would hide a real library from a program that makes driver calls of its own.
fn stand_in_for_the_driver(out: &Path) -> std::io::Result<()> {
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
