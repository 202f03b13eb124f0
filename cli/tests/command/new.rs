//! `twinops new`. `.ci/kit` builds and tests what it writes.

use crate::rig::{assert_says, twinops};
use std::fs;
use std::path::Path;

fn manifest(project: &Path) -> String {
    fs::read_to_string(project.join("Cargo.toml")).unwrap()
}

#[test]
fn a_project_depends_on_the_chosen_source() {
    let folder = tempfile::tempdir().unwrap();
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().canonicalize().unwrap();
    let new = |words| twinops(words).within(&folder);
    new("new a").prints();
    new("new b --git").arg("file:///a \"b\"").prints();
    new("new c --path").arg(&checkout).prints();
    let version = format!("twinops = {{ version = {:?} }}", env!("CARGO_PKG_VERSION"));
    assert_says(&manifest(&folder.path().join("a")), &version);
    assert_says(&manifest(&folder.path().join("b/kernels")), r#"{ git = "file:///a \"b\"" }"#);
    let build = format!("twinops-build = {{ path = {:?} }}", checkout.join("kit/build"));
    assert_says(&manifest(&folder.path().join("c")), &build);
}

#[test]
fn any_folder_gives_a_name_that_cargo_takes() {
    let folder = tempfile::tempdir().unwrap();
    for (name, package) in [("my blur", "my-blur"), ("3d", "my-3d"), ("kernels", "my-kernels")] {
        twinops("new").arg(name).within(&folder).prints();
        assert_says(&manifest(&folder.path().join(name)), &format!("name = {package:?}"));
    }
}

#[test]
fn nothing_is_overwritten_or_half_made() {
    let folder = tempfile::tempdir().unwrap();
    assert_says(&twinops("new a --path .").within(&folder).fails(), "is not a checkout of twinops");
    assert!(!folder.path().join("a").exists());
    fs::write(folder.path().join("Cargo.toml"), "mine").unwrap();
    assert_says(&twinops("new .").within(&folder).fails(), "is not empty");
    assert_eq!(manifest(folder.path()), "mine");
}
