//! The file in a folder of PTX that says which sources it was built from: their hash on the first
//! line, then a line for each crate.

use crate::Result;
use crate::cargo::Crate;
use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

const FILE: &str = "SOURCE_HASH";
const LOCK: &str = "Cargo.lock";
/// What of this crate decides the PTX.
const BUILDER: [&str; 4] = [
    include_str!("cargo.rs"),
    include_str!("link.rs"),
    include_str!("panics.rs"),
    include_str!("shared.rs"),
];

pub fn of(root: &Path, crates: &[Crate]) -> Result<String> {
    let line = |Crate { name, folder }: &Crate| match folder {
        Some(folder) => format!("path {}\n", relative(root, folder).display()),
        None => format!("locked {name}\n"),
    };
    let mut lines: Vec<_> = crates.iter().map(line).collect();
    lines.sort();
    lines.dedup();
    let listing = lines.concat();
    Ok(format!("{}\n{listing}", hash(root, &listing)?))
}

/// The way from `root` to `folder`, which is the same in every checkout.
fn relative(root: &Path, folder: &Path) -> PathBuf {
    let by_way_of = |(steps, ancestor)| {
        Some(PathBuf::from("../".repeat(steps)).join(folder.strip_prefix(ancestor).ok()?))
    };
    root.ancestors().enumerate().find_map(by_way_of).unwrap_or_else(|| folder.into())
}

pub fn write(folder: &Path, stamp: &str) -> Result<()> {
    Ok(fs::write(folder.join(FILE), stamp)?)
}

pub fn is_current(root: &Path, folder: &Path) -> bool {
    let stamp = fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    hash(root, &stamp).is_ok_and(|hash| stamp.lines().next() == Some(&hash))
}

/// The files and folders that the PTX in `folder` depends on.
pub fn watched(root: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let stamp = fs::read_to_string(folder.join(FILE))?;
    Ok(sources(&stamp).map(|source| root.join(source)).chain(lock_file(root)).collect())
}

fn sources(listing: &str) -> impl Iterator<Item = PathBuf> {
    let folders = listing.lines().filter_map(|line| line.strip_prefix("path "));
    folders.flat_map(|folder| ["Cargo.toml", "src"].map(|part| Path::new(folder).join(part)))
}

fn lock_file(root: &Path) -> Option<PathBuf> {
    root.ancestors().map(|folder| folder.join(LOCK)).find(|lock| lock.exists())
}

fn hash(root: &Path, listing: &str) -> Result<String> {
    let mut hasher = fnv::FnvHasher::default();
    // By line, so that a checkout with other line endings hashes the same.
    let mut add = |text: &str| {
        text.lines().for_each(|line| {
            hasher.write(line.as_bytes());
            hasher.write_u8(b'\n');
        })
    };
    BUILDER.into_iter().for_each(&mut add);
    for source in sources(listing) {
        for entry in walkdir::WalkDir::new(root.join(source)).sort_by_file_name() {
            let path = entry.map_err(std::io::Error::from)?.into_path();
            if path.extension().is_some_and(|extension| extension == "rs" || extension == "toml") {
                add(&path.strip_prefix(root).unwrap_or(&path).to_string_lossy());
                add(&fs::read_to_string(&path)?);
            }
        }
    }
    let lock = lock_file(root).map(fs::read_to_string).transpose()?.unwrap_or_default();
    for name in listing.lines().filter_map(|line| line.strip_prefix("locked ")) {
        let name = format!("name = \"{name}\"");
        let packages = lock.lines().zip(lock.lines().skip(1));
        packages.filter(|&(line, _)| line == name).for_each(|(_, version)| add(version));
    }
    Ok(format!("{:016x}", hasher.finish()))
}
