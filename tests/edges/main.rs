//! Inputs at the edges of what the ops take, on every device.

mod labels;
mod ranges;
mod signs;
#[allow(dead_code, reason = "the tests of tests/devices use the rest")]
#[path = "../devices/target.rs"]
mod target;

fn main() -> std::process::ExitCode {
    let trials = [labels::trials(), ranges::trials(), signs::trials()];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
