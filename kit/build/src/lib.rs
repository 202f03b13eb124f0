//! Compiles a crate of kernels to PTX, with a module for each kernel. It does the job of rust-cuda's
//! `cuda_builder`, with rustc's own `nvptx64-nvidia-cuda` target.

mod barriers;
mod cargo;
mod cuda_builder;
mod error;
mod folder;
mod link;
mod panics;
mod rust_src;
mod shared;
mod stamp;
mod text;

pub use cuda_builder::CudaBuilder;
pub use error::{Error, Result};
#[doc(hidden)]
pub use folder::modules_in;
pub use rust_src::set_cfg_rust_src;

use cargo::DeviceCargo;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A crate of kernels.
pub struct Builder {
    /// The package that builds the kernels. Other paths start from here.
    root: PathBuf,
    kernels: PathBuf,
    committed: Option<PathBuf>,
}

impl Builder {
    /// The crate in this folder. A relative path starts from the current folder, which for a build
    /// script is its package's.
    pub fn new(kernels: impl AsRef<Path>) -> Self {
        let root = env::current_dir().unwrap_or_default();
        Self { kernels: root.join(kernels), root, committed: None }
    }

    /// A folder of PTX that is kept with the source. It is used for as long as it is current, so
    /// those who do not edit the kernels need not compile them.
    #[doc(hidden)]
    #[must_use]
    pub fn committed(self, folder: impl AsRef<Path>) -> Self {
        Self { committed: Some(self.root.join(folder)), ..self }
    }

    /// For a build script: writes `OUT_DIR/kernels.rs`, which attaches each kernel's PTX to it when a
    /// program that `include!`s the file is loaded. For a target without CUDA, the file is empty.
    pub fn embed(&self) -> Result<()> {
        let out = out_dir()?;
        let code = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
            Ok("linux") => folder::attaching_code(&self.current_ptx(&out)?, &self.root, &out)?,
            _ => String::new(),
        };
        Ok(fs::write(out.join("kernels.rs"), code)?)
    }

    fn current_ptx(&self, out: &Path) -> Result<PathBuf> {
        let watch = |path: &Path| {
            println!(
                "cargo::rerun-if-changed={}",
                path.strip_prefix(&self.root).unwrap_or(path).display()
            )
        };
        let mut folder = out.join("ptx");
        if let Some(committed) = &self.committed {
            watch(committed);
            // A published package has no kernel source, and pins the version that its PTX came from.
            if !self.kernels.exists() {
                return Ok(committed.clone());
            }
            match self.is_current(committed) {
                true => folder = committed.clone(),
                false => println!(
                    "cargo::warning={} is out of date, so the kernels are compiled",
                    committed.display()
                ),
            }
        }
        if folder.starts_with(out) {
            self.compile(&folder, target_dir(out))?;
        }
        stamp::watched(&self.root, &folder)?.iter().for_each(|path| watch(path));
        Ok(folder)
    }

    /// For a test: fails if the kernels do not compile for the device. `scratch` is a folder within
    /// cargo's target folder, such as `env!("CARGO_TARGET_TMPDIR")`.
    pub fn check(&self, scratch: impl AsRef<Path>) -> Result<()> {
        let cargo = DeviceCargo::new(&self.kernels, target_dir(scratch.as_ref()));
        link::modules(&cargo.compile(&[])?).map(drop)
    }

    /// Whether the PTX in `folder` was built from the sources as they are now.
    #[doc(hidden)]
    pub fn is_current(&self, folder: &Path) -> bool {
        stamp::is_current(&self.root, folder)
    }

    /// Makes `folder` hold the kernels' PTX and nothing else. `target` is cargo's target folder, where
    /// what has been compiled is kept, so that only the kernels that have changed are compiled again.
    #[doc(hidden)]
    pub fn compile(&self, folder: &Path, target: &Path) -> Result<()> {
        let cargo = DeviceCargo::new(&self.kernels, target);
        let stamp = stamp::of(&self.root, &cargo.crates()?)?;
        folder::replace(folder, &link::modules(&cargo.compile(&[])?)?)?;
        stamp::write(folder, &stamp)
    }

    /// `cargo SUBCOMMAND` on the kernels, for the device.
    #[doc(hidden)]
    pub fn cargo(&self, subcommand: &str, target: &Path) -> Command {
        DeviceCargo::new(&self.kernels, target).command(subcommand)
    }
}

fn out_dir() -> Result<PathBuf> {
    env::var_os("OUT_DIR").map(PathBuf::from).ok_or(Error::NotInABuildScript)
}

/// Cargo's target folder, so that every profile shares one build for the device.
fn target_dir(out: &Path) -> &Path {
    out.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists()).unwrap_or(out)
}
