//! The examples in the command's manual print what it shows.

use crate::rig::{fixture, twinops};
use std::fs;
use std::path::Path;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy_folder(&path, &to.join(entry.file_name())),
            path => drop(fs::copy(path, to.join(entry.file_name())).unwrap()),
        }
    }
}

#[test]
fn the_examples_print_what_is_shown() {
    // Some of them save files.
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture(""), folder.path());
    let page = fs::read_to_string(fixture("../../../docs/command.md")).unwrap();
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    assert!(!examples.is_empty());
    for example in examples {
        let example = example.replace("\\\n", "");
        let (line, shown) = example.split_once('\n').unwrap_or((&example, ""));
        let words = Vec::from_iter(line.split_whitespace().map(|word| word.trim_matches('\'')));
        let printed = match words[..] {
            ["cat", file] => fs::read_to_string(folder.path().join(file)).unwrap(),
            ["twinops", ..] => twinops(&words[1..].join(" ")).within(&folder).prints(),
            _ => panic!("{line} cannot be run"),
        };
        assert_eq!(printed.trim_end(), shown.trim_end(), "{line}");
    }
}
