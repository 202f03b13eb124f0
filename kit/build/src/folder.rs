//! A folder of PTX, with a file for each kernel.

use crate::link::{Module, PATH_NOTE};
use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// The name and path of each kernel in a folder of PTX.
pub fn modules_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".ptx") {
            modules.push((name.to_owned(), entry.path()));
        }
    }
    modules.sort();
    Ok(modules)
}

pub(crate) fn replace(folder: &Path, modules: &[Module]) -> Result<()> {
    fs::create_dir_all(folder)?;
    modules_in(folder)?.into_iter().try_for_each(|(_, path)| fs::remove_file(path))?;
    let write = |Module { name, ptx }: &Module| fs::write(folder.join(format!("{name}.ptx")), ptx);
    Ok(modules.iter().try_for_each(write)?)
}

/// Rust code that attaches each module to its kernel before `main`.
pub(crate) fn attaching_code(folder: &Path, root: &Path, out: &Path) -> Result<String> {
    let mut attachments = String::new();
    for (name, path) in modules_in(folder)? {
        let ptx = fs::read_to_string(&path)?;
        let note = ptx.lines().next().and_then(|line| line.strip_prefix(PATH_NOTE));
        let Some((kernel, bytes)) = note.and_then(|note| note.split_once(' ')) else {
            return Err(Error::Kernel {
                kernel: name,
                fault: "has PTX from another builder".into(),
            });
        };
        // By way of the package's root, since cargo may reuse this code for a copy elsewhere.
        let path = match path.strip_prefix(root) {
            Ok(within) if !path.starts_with(out) => {
                format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/", {within:?})"#)
            }
            _ => format!("{path:?}"),
        };
        attachments += &format!("::{kernel}.attach::<{bytes}>(&include_str!({path}));\n");
    }
    Ok(format!(
        "const _: () = {{
            #[used]
            #[unsafe(link_section = \".init_array\")]
            static ON_LOAD: extern \"C\" fn() = attach;

            extern \"C\" fn attach() {{
                // SAFETY: each module was compiled from its kernel's source.
                unsafe {{ {attachments} }}
            }}
        }};"
    ))
}
