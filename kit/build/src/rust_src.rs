//! Finding the source of `core`, which a device build compiles.

use crate::Result;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo's own way to name a copy that rustup did not install.
const OTHER_COPY: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

pub struct RustSrc {
    rustlib: PathBuf,
}

impl RustSrc {
    pub fn find() -> Result<Self> {
        let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
        let sysroot = Command::new(rustc).args(["--print", "sysroot"]).output()?.stdout;
        Ok(Self {
            rustlib: Path::new(String::from_utf8_lossy(&sysroot).trim()).join("lib/rustlib"),
        })
    }

    pub fn is_there(&self) -> bool {
        let installed = self.rustlib.join("src/rust/library");
        env::var_os(OTHER_COPY).map_or(installed, PathBuf::from).join("core").exists()
    }
}

/// For a build script: sets `cfg(rust_src)` if kernels can be compiled here, so that a test which
/// calls [`Builder::check`](crate::Builder::check) can show as ignored where they cannot.
pub fn set_cfg_rust_src() -> Result<()> {
    let source = RustSrc::find()?;
    println!("cargo::rustc-check-cfg=cfg(rust_src)");
    println!("cargo::rerun-if-env-changed={OTHER_COPY}");
    let components = source.rustlib.join("components");
    if components.exists() {
        println!("cargo::rerun-if-changed={}", components.display());
    }
    if source.is_there() {
        println!("cargo::rustc-cfg=rust_src");
    }
    Ok(())
}
