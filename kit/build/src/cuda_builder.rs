//! The builder that a build script for rust-cuda calls.

use crate::cargo::DeviceCargo;
use crate::{Result, link, out_dir, target_dir};
use std::fs;
use std::path::{Path, PathBuf};

/// Compiles a crate of kernels to one PTX file, for `cust::launch!`. A panic in it traps.
pub struct CudaBuilder {
    kernels: PathBuf,
    copy: Option<PathBuf>,
}

impl CudaBuilder {
    /// The crate in this folder.
    pub fn new(kernels: impl AsRef<Path>) -> Self {
        Self { kernels: kernels.as_ref().into(), copy: None }
    }

    /// Where to write the PTX as well.
    #[must_use]
    pub fn copy_to(self, file: impl AsRef<Path>) -> Self {
        Self { copy: Some(file.as_ref().into()), ..self }
    }

    /// For a build script: compiles the kernels, and returns the path of their PTX in `OUT_DIR`.
    pub fn build(self) -> Result<PathBuf> {
        let (out, kernels) = (out_dir()?, std::path::absolute(&self.kernels)?);
        let cargo = DeviceCargo::new(&kernels, target_dir(&out));
        let crates = cargo.crates()?;
        for folder in crates.iter().filter_map(|one| one.folder.as_ref()) {
            println!("cargo::rerun-if-changed={}", folder.join("Cargo.toml").display());
            println!("cargo::rerun-if-changed={}", folder.join("src").display());
        }
        // Such a crate need not say that it is `no_std`, though it may.
        let ptx =
            link::one_module(&cargo.compile(&["-Zcrate-attr=no_std", "-Aunused-attributes"])?)?;
        let file = out.join(format!("{}.ptx", crates[0].name));
        for file in self.copy.iter().chain([&file]) {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(file, &ptx)?;
        }
        Ok(file)
    }
}
