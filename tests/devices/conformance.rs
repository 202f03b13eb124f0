//! The cases of tests/conformance, in every view.

use crate::support::all_pass;
use crate::target::Target;
use libtest_mimic::Trial;
use std::path::PathBuf;
use twinops_verify::replay_files;

const FOLDERS: [&str; 2] = ["tests/conformance", "tests/conformance/examples"];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for path in FOLDERS.into_iter().flat_map(files_in) {
        let name = format!("conformance::{}", path.file_stem().unwrap_or_default().display());
        trials.extend(Target::ALL.iter().map(|target| {
            let paths = [path.clone()];
            target.trial(&name, 0, move |device| {
                all_pass(|on_failure| replay_files(&paths, device, true, on_failure).unwrap())
            })
        }));
    }
    trials
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("the tests run from the repository's root");
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    assert!(!paths.is_empty(), "{folder} holds no cases");
    paths.sort();
    paths
}
