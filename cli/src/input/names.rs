//! A file with the name of each class, one to a line.

use super::text;
use crate::limits::MAX_CLASSES;
use crate::output::terminal::{note, one_line};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: usize = 32 << 20;
const HEADERS: [&str; 8] =
    ["name", "names", "class", "classes", "label", "labels", "class_name", "class name"];

/// Blank lines and `# ` comments are skipped.
pub fn class_names(path: &Path) -> Result<Vec<String>> {
    let file = one_line(path.display());
    let names = read(path).with_context(|| file.clone())?;
    if HEADERS.contains(&names[0].to_lowercase().as_str()) {
        let first = &names[0];
        note(format_args!(
            "{file}: {first:?} is the name of class 0; if it is a header, remove it"
        ));
    }
    // No error, since ImageNet has two classes called "crane".
    let mut seen = HashSet::new();
    if let Some(twin) = names.iter().find(|&name| !seen.insert(name)) {
        note(format_args!("{file}: {twin:?} is the name of more than one class"));
    }
    Ok(names)
}

/// The class of that name, if there is one.
pub fn class_named(names: &[String], name: &str) -> Result<Option<usize>> {
    let mut classes = (0..names.len()).filter(|&class| names[class] == name);
    match (classes.next(), classes.next()) {
        (Some(a), Some(b)) => bail!("{name:?} is the name of both class {a} and class {b}"),
        (class, _) => Ok(class),
    }
}

fn read(path: &Path) -> Result<Vec<String>> {
    super::check_is_file(path)?;
    let mut bytes = Vec::new();
    text::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "the file is past the limit of {MAX_BYTES} bytes");
    let mut names = Vec::new();
    for (number, line) in (1..).zip(bytes.lines().flat_map(|line| line.split_str("\r"))) {
        let line = (line.to_str().ok().filter(|line| !line.contains('\0')))
            .with_context(|| format!("line {number} is not UTF-8; save the file in UTF-8"))?;
        let name = unquoted(line.trim());
        if !name.is_empty() && !line.starts_with("# ") {
            ensure!(
                names.len() < MAX_CLASSES,
                "the names are past the limit of {MAX_CLASSES} classes"
            );
            names.push(name);
        }
    }
    ensure!(!names.is_empty(), "the file has no names");
    check_is_plain(&names)?;
    Ok(names)
}

/// The lines of a list in another form would pass for names.
fn check_is_plain(lines: &[String]) -> Result<()> {
    const ADVICE: &str = "write just the names, one to a line";
    // A name may be in brackets, as `[UNK]` is.
    let opened = lines[0].strip_prefix(['[', '{']).map(str::trim_start);
    let is_json = opened.is_some_and(|rest| {
        rest.is_empty() || rest.starts_with(['"', '\'', '{']) || rest.starts_with("0:")
    });
    let is_yaml = lines[0] == "---" || lines.iter().any(|line| line.starts_with("names:"));
    ensure!(!is_json && !is_yaml, "the file is JSON or YAML; {ADVICE}");
    ensure!(
        lines.len() > 1 || !lines[0].contains([',', ';', '\t', '|']),
        "the names are all on one line; {ADVICE}"
    );
    Ok(())
}

/// A spreadsheet saves a name that has a comma in quotes.
fn unquoted(line: &str) -> String {
    match line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.trim().replace("\"\"", "\""),
        None => line.into(),
    }
}
