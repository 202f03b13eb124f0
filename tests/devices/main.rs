//! The tests that run on each device: the CPU, several simulated cards and the first real GPU.
//!
//! A test is named `DEVICE::MODULE::TEST`, so `cargo test --test devices sim_tiny::` picks a device.
//! Without a GPU its tests are ignored, or fail if `TWINOPS_REQUIRE_GPU=1`. Run the binary from the
//! repository's root.
//!
//! An op's tests are in its folder under `ops/`. The other modules test what all ops share, on what
//! each op's [`suite::Suite`] supplies.

mod absurd;
mod conformance;
mod data_errors;
mod deferred;
mod differential;
mod digits;
mod every_op;
mod faults;
mod foreign_bools;
mod graphs;
mod large;
mod launches;
mod layouts;
mod long_inputs;
mod ops;
mod outputs;
mod overlap;
mod sanitizer;
mod shortages;
mod streams;
mod suite;
mod support;
mod target;
mod threads;
mod transfers;
mod view_fuzz;
mod views;

fn main() -> std::process::ExitCode {
    launches::record();
    let trials = [
        absurd::trials(),
        conformance::trials(),
        deferred::trials(),
        differential::trials(),
        digits::trials(),
        faults::trials(),
        foreign_bools::trials(),
        graphs::trials(),
        large::trials(),
        long_inputs::trials(),
        outputs::trials(),
        overlap::trials(),
        sanitizer::trials(),
        shortages::trials(),
        streams::trials(),
        suite::trials(),
        threads::trials(),
        transfers::trials(),
        view_fuzz::trials(),
        views::trials(),
    ];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
