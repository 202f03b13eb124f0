//! Misuse of the kit gets a readable compile error. A line in `misuse/` that ends in `//~ words`
//! must get an error with those words, and no other line any. The rest of a message is rustc's, and
//! changes with its version and with the features.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PROGRAMS: [&str; 3] = ["kernels", "launches", "parameters"];

/// What the compiler says of all the programs, a line for each error.
fn diagnostics() -> String {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse");
    let programs = PROGRAMS
        .map(|name| format!("{{ name = '{name}', path = '{ROOT}/tests/misuse/{name}.rs' }}"));
    let manifest = format!(
        "package = {{ name = 'misuse', edition = '2024' }}\n\
         bin = [{}]\n\
         dependencies.twinops.path = '{ROOT}'\n\
         dependencies.twinops-device.path = '{ROOT}/kit/device'\n\
         [workspace]\n",
        programs.join(", ")
    );
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::copy(Path::new(ROOT).join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--quiet", "--keep-going", "--target-dir", "target"])
        .args(["--message-format", "short", "--color", "never"])
        .current_dir(project)
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn misuse_does_not_compile() {
    let diagnostics = diagnostics();
    for name in PROGRAMS {
        let source = fs::read_to_string(format!("{ROOT}/tests/misuse/{name}.rs")).unwrap();
        for (line, number) in source.lines().zip(1..) {
            let place = format!("misuse/{name}.rs:{number}:");
            let mut errors = diagnostics
                .lines()
                .filter(|said| said.contains(&place) && said.contains(": error"));
            let is_as_marked = match line.split_once("//~ ") {
                Some((_, words)) => errors.any(|error| error.contains(words)),
                None => errors.next().is_none(),
            };
            assert!(is_as_marked, "{place} {line}\n\n{diagnostics}");
        }
    }
}
