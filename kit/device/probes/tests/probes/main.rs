//! Runs each probe on the simulator and on a card, against values that are worked out another way.

mod atomics;
mod floats;
mod memory;
mod rig;
mod threads;
mod warps;

use libtest_mimic::{Arguments, Completion, Trial};
use std::process::ExitCode;
use std::sync::Arc;
use twinops_runtime::sim::{self, SimulatorOptions};
use twinops_runtime::{Error, Gpu, cuda};

#[cfg(feature = "cuda")]
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

type Test = (&'static str, fn(&Arc<Gpu>));

const TESTS: &[Test] = &[
    ("places", threads::places),
    ("counting_barriers", threads::counting_barriers),
    ("fences", threads::fences),
    ("printing", threads::printing),
    ("exchanges", warps::exchanges),
    ("scans", warps::scans),
    ("atomics", atomics::steps),
    ("contention", atomics::contention),
    ("shared_arrays", memory::arrays),
    ("raw_shared_memory", memory::raw),
    ("maths", floats::maths),
];

fn open_simulator(seed: u64) -> Arc<Gpu> {
    sim::open(SimulatorOptions::h100().seed(seed), None).unwrap()
}

fn main() -> ExitCode {
    if let Ok(device) = std::env::var(threads::PRINT_ON) {
        threads::print(&if device == "sim" { open_simulator(0) } else { cuda::shared(0).unwrap() });
        return ExitCode::SUCCESS;
    }
    let is_required = std::env::var_os("TWINOPS_REQUIRE_GPU").is_some_and(|value| value == "1");
    let trials = TESTS.iter().flat_map(|&(name, test)| {
        let simulated = Trial::test(format!("sim::{name}"), move || {
            (0..3).for_each(|seed| test(&open_simulator(seed)));
            Ok(())
        });
        let real = Trial::ignorable_test(format!("gpu::{name}"), move || match cuda::shared(0) {
            Err(Error::NoDevice { reason }) if !is_required => Ok(Completion::ignored_with(reason)),
            gpu => {
                test(&gpu?);
                Ok(Completion::Completed)
            }
        });
        [simulated, real]
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
