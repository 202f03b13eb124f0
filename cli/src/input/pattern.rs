//! Files that a pattern such as `gt/**/*_labels.png` matches, each known by what its last `*` does.

use super::ends_in;
use super::folder::{self, Files};
use anyhow::{Context, Result, ensure};
use glob::Pattern;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

/// Of the files that are matched and not read, how many are kept to explain an empty result.
const EXAMPLES: usize = 100;

pub fn is_one(argument: &OsStr) -> bool {
    argument.as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
        && !Path::new(argument).exists()
}

/// The masks and .npy files among the matches. As in a shell, no wildcard matches a hidden name.
pub fn matches(argument: &OsStr) -> Result<Files> {
    let text = argument.to_str().context("a pattern must be UTF-8")?;
    let (paths, pattern) = (glob::glob(text)?, parts(Path::new(text)));
    let (mut files, mut others) = (Files::default(), Vec::new());
    for path in paths {
        let path = path?;
        let names = parts(&path);
        if path.is_dir() || !names.iter().all(|name| is_meant(name, &pattern)) {
            continue;
        }
        if folder::KINDS.iter().any(|kind| ends_in(&path, kind)) {
            let key = key(&pattern, &names).context("its last * must be outside brackets")?;
            files.add(key, path)?;
        } else if others.len() < EXAMPLES {
            others.push(path);
        }
    }
    ensure!(
        !files.is_empty(),
        "the pattern matches no PNG, TIFF or .npy file{}",
        folder::example_of_refusal(&others)
    );
    Ok(files)
}

fn parts(path: &Path) -> Vec<String> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy().into()).collect()
}

/// Whether the name is not hidden, or the pattern spells out its dot. The crate's own option for this
/// panics at a name that is not UTF-8.
fn is_meant(name: &str, pattern: &[String]) -> bool {
    let asks = |part: &String| part.starts_with('.') && fits(part, name) == Some(true);
    !folder::is_hidden(Path::new(name)) || pattern.iter().any(asks)
}

fn fits(pattern: &str, text: &str) -> Option<bool> {
    Some(Pattern::new(pattern).ok()?.matches(text))
}

/// What the last `*` matches, when the earlier ones take all that they can. Without a `*`, a file goes
/// by its name, as in a folder.
fn key(pattern: &[String], path: &[String]) -> Option<OsString> {
    let Some(starred) = pattern.iter().rposition(|part| part.contains('*')) else {
        return Path::new(path.last()?).file_stem().map(OsString::from);
    };
    let path = &path[..path.len().checked_sub(pattern.len() - 1 - starred)?];
    if pattern[starred] == "**" {
        let fixed = pattern[..starred].iter().filter(|part| *part != "**").count();
        return Some(PathBuf::from_iter(path.get(fixed..)?).into());
    }
    let ((head, tail), name) = (pattern[starred].rsplit_once('*')?, path.last()?);
    let (head, tail) = (Pattern::new(head).ok()?, Pattern::new(tail).ok()?);
    let cuts = |end: usize| (0..=end).rev().filter(|&at| name.is_char_boundary(at));
    let end = cuts(name.len()).find(|&end| tail.matches(&name[end..]))?;
    let start = cuts(end).find(|&start| head.matches(&name[..start]))?;
    Some(name[start..end].into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_of(pattern: &str, path: &str) -> Option<OsString> {
        key(&parts(Path::new(pattern)), &parts(Path::new(path)))
    }

    #[test]
    fn a_file_is_known_by_its_last_star() {
        for (pattern, path, key) in [
            ("gt/**/*_ids.png", "gt/val/ulm/ulm_07_ids.png", "ulm_07"),
            ("./cases/*/seg.npy", "cases/12/seg.npy", "12"),
            ("gt/[0-9]?.png", "gt/07.png", "07"),
            ("*_*.png", "a_b_c.png", "c"),
            ("run[12]-*.??g", "run1-\u{e9}.x.png", "\u{e9}.x"),
            ("../gt/**/mask.png", "../gt/a/b/mask.png", "a/b"),
        ] {
            assert_eq!(key_of(pattern, path), Some(key.into()), "{pattern}");
        }
    }

    #[test]
    fn what_is_put_in_place_of_a_star_is_found_again() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |alphabet: &str| -> String {
            let letters = Vec::from_iter(alphabet.chars());
            (0..random.usize(..6)).map(|_| letters[random.usize(..letters.len())]).collect()
        };
        for _ in 0..3000 {
            let [head, middle, tail] = [(); 3].map(|()| text("ab_.\u{e9}"));
            let found =
                key_of(&format!("d/**/x{head}*{tail}"), &format!("d/e/x{head}{middle}{tail}"));
            assert_eq!(found, Some(middle.into()));

            // Whatever the two are, a key is a part of the path.
            let [pattern, path] = ["a*?[]!/.", "a[]/.\u{e9}"].map(&mut text);
            let whole = PathBuf::from_iter(parts(Path::new(&path)));
            let key = key_of(&pattern, &path).unwrap_or_default();
            assert!(whole.to_string_lossy().contains(&*key.to_string_lossy()), "{pattern} {path}");
        }
    }
}
