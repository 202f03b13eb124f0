//! The devices, and making a test for each of them out of one body.

use libtest_mimic::{Completion, Failed, Trial};
use twinops::{Device, Error, SimulatorOptions};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Cpu,
    H100,
    Turing,
    Tiny,
    /// An H100 with one multiprocessor, whose threads loop and whose counters fill up.
    Narrow,
    /// The tiny card with longer launches, in which the samples can outnumber many bins.
    Cramped,
    Gpu,
}

pub type Verdict = Result<(), Failed>;
pub type Test = (&'static str, fn(&Device) -> Verdict);

impl Target {
    /// Those that the general tests run on.
    pub const ALL: &[Self] = &[Self::Cpu, Self::H100, Self::Turing, Self::Tiny, Self::Gpu];
    /// Those of them that run kernels.
    pub const CARDS: &[Self] = &[Self::H100, Self::Turing, Self::Tiny, Self::Gpu];

    fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::H100 => "sim_h100",
            Self::Turing => "sim_turing",
            Self::Tiny => "sim_tiny",
            Self::Narrow => "sim_narrow",
            Self::Cramped => "sim_cramped",
            Self::Gpu => "gpu",
        }
    }

    /// The seed orders a simulator's threads.
    pub fn open(self, seed: u64) -> twinops::Result<Device> {
        match self {
            Self::Cpu => Ok(Device::cpu()),
            Self::H100 => Device::simulator(SimulatorOptions::h100().seed(seed)),
            Self::Turing => Device::simulator(SimulatorOptions::turing().seed(seed)),
            Self::Tiny => Device::simulator(SimulatorOptions::tiny().seed(seed)),
            Self::Narrow => {
                Device::simulator(SimulatorOptions::h100().multiprocessors(1).seed(seed))
            }
            Self::Cramped => {
                Device::simulator(SimulatorOptions::tiny().launch_reach(1 << 17).seed(seed))
            }
            Self::Gpu => Device::cuda(0),
        }
    }

    pub fn trial(
        self,
        name: &str,
        seed: u64,
        body: impl FnOnce(&Device) -> Verdict + Send + 'static,
    ) -> Trial {
        let is_required = std::env::var_os("TWINOPS_REQUIRE_GPU").is_some_and(|value| value == "1");
        Trial::ignorable_test(format!("{}::{name}", self.name()), move || match self.open(seed) {
            Err(Error::NoDevice { reason, .. }) if !is_required => {
                Ok(Completion::ignored_with(reason))
            }
            device => body(&device?).map(|()| Completion::Completed),
        })
    }
}

pub fn on_each(targets: &[Target], module: &str, tests: &[Test]) -> Vec<Trial> {
    let trials_of = |&(name, body): &Test| {
        targets.iter().map(move |target| target.trial(&format!("{module}::{name}"), 0, body))
    };
    tests.iter().flat_map(trials_of).collect()
}

/// Pairs each function with its name.
macro_rules! named {
    ($($test:ident),+ $(,)?) => {
        &[$((stringify!($test), $test as _)),+]
    };
}
pub(crate) use named;
