//! Runs kernels written with `twinops-device` on the CPU, and reports what a GPU would let pass: see
//! [`FaultKind`].
//!
//! Each simulated thread is a coroutine on the OS thread that calls [`Simulator::launch`], so
//! `println!`, debuggers and coverage tools work inside a kernel. Blocks run one after another, so
//! a kernel must not wait for another block. The seed orders the blocks and their threads, and
//! picks the atomics at which a thread gives way to another. Races are found from what the
//! barriers order, so they are reported whatever the seed.
//!
//! The API is not stable yet. Programs reach it through the `twinops` crate's feature `sim`.

mod arrays;
mod block;
mod checker;
mod fault;
mod footprint;
mod forks;
mod launch;
mod machine;
mod memory;
mod order;
mod panics;
mod paths;
mod pieces;
mod profile;
mod race;
mod region;
mod sites;
mod stacks;
mod threads;

pub use fault::{Fault, FaultKind};
pub use footprint::Touch;
pub use profile::{Profile, ProfileRow};

use memory::Memory;
use profile::Recorder;
use std::collections::BTreeMap;
use twinops_device::Grid;
use twinops_device::kernel::Entry;

/// The simulated card's limits, and the seed of its scheduling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    pub seed: u64,
    pub memory_bytes: usize,
    pub max_threads_per_block: u32,
    pub shared_bytes_per_block: u32,
}

/// A simulated card. It stays usable after a [`Fault`].
pub struct Simulator {
    config: Config,
    memory: Memory,
    rng: fastrand::Rng,
    footprint: Vec<Touch>,
    /// Those that are being taken, by number.
    profiles: BTreeMap<u64, Profile>,
    profiles_started: u64,
}

impl Simulator {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            memory: Memory::default(),
            rng: fastrand::Rng::with_seed(config.seed),
            footprint: Vec::new(),
            profiles: BTreeMap::new(),
            profiles_started: 0,
        }
    }

    /// The address of `bytes` of never-written memory, or `None` if the card or the host lacks
    /// them. Addresses are aligned to 256 bytes, far apart, and never given twice.
    pub fn allocate(&mut self, bytes: usize) -> Option<u64> {
        if bytes > self.config.memory_bytes - self.allocated_bytes() {
            return None;
        }
        self.memory.allocate(bytes)
    }

    /// Tells the checks that a pool hands an allocation out again: only its first `bytes` are in
    /// bounds now, and they count as never written.
    ///
    /// # Panics
    /// If `address` is not the start of a live allocation of at least `bytes`.
    pub fn reuse(&mut self, address: u64, bytes: usize) {
        self.memory.reuse(address, bytes);
    }

    /// # Panics
    /// If `address` is not the start of a live allocation.
    pub fn free(&mut self, address: u64) {
        self.memory.free(address);
    }

    /// The total size of the live allocations, as they were first requested.
    pub fn allocated_bytes(&self) -> usize {
        self.memory.allocated_bytes()
    }

    /// Says where `address` is, in the words of a fault.
    pub fn describe(&self, address: u64) -> String {
        self.memory.allocations.describe(address)
    }

    /// Ranges that cover the last launch's accesses to global memory. They can take in bytes that
    /// lie between two accesses to one allocation.
    pub fn footprint(&self) -> &[Touch] {
        &self.footprint
    }

    /// Starts a profile of the launches from now on, and gives its number. Profiles may overlap.
    pub fn start_profile(&mut self) -> u64 {
        self.profiles_started += 1;
        self.profiles.insert(self.profiles_started, Profile::default());
        self.profiles_started
    }

    /// Ends a profile. One that has already ended is empty.
    pub fn finish_profile(&mut self, number: u64) -> Profile {
        self.profiles.remove(&number).unwrap_or_default()
    }

    /// Copies from the host.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.memory.host_write(address, bytes.len()).map(|place| place.copy_from_slice(bytes))
    }

    pub fn fill_zero(&mut self, address: u64, bytes: usize) -> Result<(), Fault> {
        self.memory.host_write(address, bytes).map(|place| place.fill(0))
    }

    /// Copies to the host. Bytes that were never written are a fault, which catches a kernel that
    /// leaves out part of its output.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        self.memory.host_read(address, into.len()).map(|place| into.copy_from_slice(place))
    }

    /// Runs a kernel to its end, or to its first fault.
    ///
    /// The first launch adds a panic hook, which notes the source line and calls the earlier hook.
    ///
    /// # Safety
    /// `args` must point to the argument struct of `entry`'s kernel. The kernel's contract must
    /// hold, but for the breaches that [`FaultKind`] lists.
    pub unsafe fn launch(
        &mut self,
        entry: &Entry,
        grid: impl Into<Grid>,
        args: *const (),
    ) -> Result<(), Fault> {
        let grid = grid.into();
        self.memory.recorder = (!self.profiles.is_empty()).then(Recorder::default);
        let outcome = launch::check_shape(&self.config, entry, grid)
            // SAFETY: the caller's contract.
            .and_then(|()| unsafe {
                launch::run(&self.config, &mut self.memory, self.rng.fork(), entry, grid, args)
            });
        self.footprint = self.memory.take_footprint();
        if let Some(recorder) = self.memory.recorder.take() {
            for row in recorder.finish(entry.name) {
                self.profiles.values_mut().for_each(|profile| profile.add(&row));
            }
        }
        outcome.map_err(|fault| fault.in_kernel(entry.name))
    }
}
