//! `twinops new`

use crate::output::terminal::print;
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};

macro_rules! template {
    ($($path:literal $(= $stored:literal)?),+ $(,)?) => {
        [$(($path, template!(@text $($stored)? $path))),+]
    };
    (@text $stored:literal $($path:literal)?) => {
        include_str!(concat!("../../template/", $stored))
    };
}

/// Cargo would leave a folder that has a `Cargo.toml` out of this package.
const FILES: [(&str, &str); 11] = template![
    "Cargo.toml" = "Cargo.toml.in",
    "kernels/Cargo.toml" = "kernels/Cargo.toml.in",
    ".cargo/config.toml" = "config.toml",
    "README.md",
    "benches/speed.rs",
    "build.rs",
    "kernels/src/lib.rs",
    "src/lib.rs",
    "src/main.rs",
    "tests/agree.rs",
    "tests/device_build.rs",
];
const OTHER_FILES: [(&str, &str); 2] =
    [(".cargo/no-toolkit/lib64/.keep", ""), (".gitignore", "/target\n/twinops-failures-*.jsonl\n")];
/// Where in a checkout the crates are that the template depends on.
const CRATES: [&str; 4] = [".", "kit/build", "kit/device", "kit/verify"];
/// Names that the project's own crates have, or that cargo keeps for its folders.
const TAKEN: [&str; 7] = ["build", "deps", "examples", "host", "incremental", "kernels", "rayon"];

/// Start a project of your own GPU kernels, with their twins, tests and a benchmark
#[derive(clap::Args)]
pub struct New {
    /// The folder to make, which gives the project its name
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Depend on twinops by this git URL, instead of by its version
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Depend on twinops in this checkout
    #[arg(long, value_name = "CHECKOUT")]
    path: Option<PathBuf>,
}

impl New {
    pub fn run(self) -> Result<()> {
        let (name, folder) = (self.name()?, &self.folder);
        let mut substitutes = vec![("PROJECT".to_owned(), name)];
        for within in CRATES {
            substitutes.push((format!("SOURCE({within})"), self.source(within)?));
        }
        fs::create_dir_all(folder).with_context(|| format!("cannot make {folder:?}"))?;
        ensure!(fs::read_dir(folder)?.next().is_none(), "{folder:?} is not empty");
        for (path, text) in FILES.into_iter().chain(OTHER_FILES) {
            let text = substitutes
                .iter()
                .fold(text.into(), |text: String, (old, new)| text.replace(old, new));
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {path:?}"))?;
        }
        print(format_args!(
            "made {folder:?}. In it:\n  \
             cargo test                            checks the kernels on the simulator\n  \
             cargo run --release --features cuda   runs them on a GPU"
        ))
    }

    /// The folder's name, as far as a package can have it.
    fn name(&self) -> Result<String> {
        let folder = std::path::absolute(&self.folder)?;
        let Some(name) = folder.file_name() else { bail!("{:?} has no name", self.folder) };
        let name =
            name.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let is_free = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && !name.starts_with("twinops")
            && !TAKEN.contains(&name.as_str());
        Ok(if is_free { name } else { format!("my-{name}") })
    }

    /// The TOML that says where one of the `CRATES` comes from.
    fn source(&self, within: &str) -> Result<String> {
        let (key, value) = match (&self.git, &self.path) {
            (Some(url), _) => ("git", url.clone()),
            (_, Some(checkout)) => ("path", crate_in(checkout, within)?),
            _ => ("version", env!("CARGO_PKG_VERSION").into()),
        };
        // A JSON string is a TOML string.
        Ok(format!("{key} = {}", serde_json::to_string(&value)?))
    }
}

fn crate_in(checkout: &Path, within: &str) -> Result<String> {
    let folder = checkout.join(within).canonicalize().ok();
    let folder = folder.filter(|folder| folder.join("Cargo.toml").exists());
    let folder = folder.with_context(|| format!("{checkout:?} is not a checkout of twinops"))?;
    Ok(folder.to_str().with_context(|| format!("cargo cannot name {folder:?}"))?.into())
}
