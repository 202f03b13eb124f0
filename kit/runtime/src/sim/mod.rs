//! The driver interface on the simulator.

mod order;
mod probe;
mod race;
mod ranges;
#[cfg(test)]
mod tests;

pub use probe::Probe;
pub use twinops_simulator::{Profile, ProfileRow};

use crate::driver::{Driver, Event, Stream};
use crate::error::forked;
use crate::fork::FirstUse;
use crate::{Error, Gpu, Limits, Result, host_memory};
use order::{Actor, Memory, Order, Race, Use};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use twinops_device::Grid;
use twinops_device::kernel::Entry;
use twinops_simulator::{Config, Fault, FaultKind, Simulator, Touch};

/// The card that `Device::simulator` stands for. Plans choose their
/// kernels and launch shapes from these limits, as they do from a real card's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimulatorOptions {
    limits: Limits,
    seed: u64,
}

impl SimulatorOptions {
    /// The limits of an H100.
    pub fn h100() -> Self {
        Self { limits: Limits::H100, seed: 0 }
    }

    /// The limits of a T4, with its 64 KB of shared memory.
    pub fn turing() -> Self {
        Self { limits: Limits::TURING, seed: 0 }
    }

    /// A card so small that a few thousand elements reach every strategy and span several launches.
    pub fn tiny() -> Self {
        let card = Self::h100().multiprocessors(4).threads_per_block(64).shared_memory(4 << 10);
        card.l2_cache(2 << 10).launch_reach(1 << 14)
    }

    /// Sets what the order of threads and blocks is drawn from.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of multiprocessors, from 1 to 1,024.
    #[must_use]
    pub fn multiprocessors(mut self, count: usize) -> Self {
        self.limits.multiprocessors = count;
        self
    }

    /// Sets the most threads in a block: a power of two from 32 to 1,024.
    #[must_use]
    pub fn threads_per_block(mut self, threads: usize) -> Self {
        self.limits.threads_per_block = threads;
        self
    }

    /// Sets the bytes of shared memory for a block and for a multiprocessor, from 4 KB to 1 MB.
    #[must_use]
    pub fn shared_memory(mut self, bytes: usize) -> Self {
        self.limits.shared_bytes_per_block = bytes;
        self.limits.shared_bytes_per_multiprocessor = bytes;
        self
    }

    /// Sets the bytes of L2 cache that plans assume.
    #[must_use]
    pub fn l2_cache(mut self, bytes: usize) -> Self {
        self.limits.l2_bytes = bytes;
        self
    }

    /// Sets the bytes of device memory.
    #[must_use]
    pub fn memory(mut self, bytes: usize) -> Self {
        self.limits.memory_bytes = bytes;
        self
    }

    /// Lowers the elements, and the bytes of an operand, that one launch covers. On a real card it
    /// is just under 2^31. At least 64.
    #[must_use]
    pub fn launch_reach(mut self, reach: usize) -> Self {
        self.limits.launch_reach = reach;
        self
    }
}

/// An H100.
impl Default for SimulatorOptions {
    fn default() -> Self {
        Self::h100()
    }
}

pub fn open(
    SimulatorOptions { limits, seed }: SimulatorOptions,
    probe: Option<Probe>,
) -> Result<Arc<Gpu>> {
    let ranges = [
        ("multiprocessors", limits.multiprocessors, 1..=1024),
        ("threads_per_block", limits.threads_per_block, 32..=1024),
        ("shared_memory", limits.shared_bytes_per_block, 4 << 10..=1 << 20),
        ("launch_reach", limits.launch_reach, 64..=Limits::LAUNCH_REACH),
    ];
    if let Some((name, value, range)) =
        ranges.iter().find(|(_, value, range)| !range.contains(value))
    {
        return Err(Error::invalid(
            "simulator",
            format!("{name} must be in {range:?}, not {value}"),
        ));
    }
    if !limits.threads_per_block.is_power_of_two() {
        let reason =
            format!("threads_per_block must be a power of two, not {}", limits.threads_per_block);
        return Err(Error::invalid("simulator", reason));
    }
    let driver = Simulated::new(limits, seed, probe);
    Ok(Arc::new(Gpu::new("sim".into(), Box::new(driver), true)))
}

/// Each call runs to its end at once. `order` tracks what a card could still be doing, so a call
/// must count there as a wait exactly if it waits on a card.
struct Simulated {
    limits: Limits,
    simulator: Mutex<Simulator>,
    /// Nothing else is locked while this is.
    order: Mutex<Order>,
    /// By address.
    pinned: Mutex<HashMap<usize, Vec<u64>>>,
    opened: FirstUse,
    probe: Option<Probe>,
}

impl Simulated {
    fn new(limits: Limits, seed: u64, probe: Option<Probe>) -> Self {
        let simulator = Simulator::new(Config {
            seed,
            memory_bytes: limits.memory_bytes,
            max_threads_per_block: limits.threads_per_block as u32,
            shared_bytes_per_block: limits.shared_bytes_per_block as u32,
        });
        Self {
            limits,
            simulator: Mutex::new(simulator),
            order: Mutex::default(),
            pinned: Mutex::default(),
            opened: FirstUse::now(),
            probe,
        }
    }

    /// Starts a call that can fail, and says whether there is memory for it. Like a real driver, this
    /// one does not outlive a fork.
    fn admit(&self, action: &str) -> Result<bool> {
        if self.opened.was_before_fork() {
            return Err(forked());
        }
        self.probe.as_ref().map_or(Ok(true), |probe| probe.admit(action))
    }

    fn note_held(&self, change: isize) {
        self.probe.iter().for_each(|probe| probe.note_held(change));
    }

    fn allocate_on_card(&self, bytes: usize) -> Result<Option<usize>> {
        if !self.admit("allocating")? || !host_memory::could_hold(bytes) {
            return Ok(None);
        }
        Ok(self.simulator.lock().allocate(bytes).map(|address| address as usize))
    }

    /// Tells the order of something. The simulator must not be locked.
    fn in_order(&self, tell: impl FnOnce(&mut Order) -> Result<(), Box<Race>>) -> Result<()> {
        let verdict = tell(&mut self.order.lock());
        verdict.map_err(|race| failed(race::describe(&race, &self.simulator.lock())))
    }

    /// Notes a copy to or from ordinary host memory, which waits for the work stream.
    fn copy_and_wait(&self, copy: Use) -> Result<()> {
        self.in_order(|order| {
            let verdict = order.queue(Stream::Work, &[copy]);
            order.wait(Stream::Work);
            verdict
        })
    }
}

fn no_room(bytes: usize) -> Error {
    Error::out_of_memory("sim".into(), bytes)
}

fn reported(fault: Fault) -> Error {
    match fault.kind {
        FaultKind::Panic => Error::Panic { reason: fault.to_string() },
        _ => failed(fault.to_string()),
    }
}

fn failed(reason: String) -> Error {
    Error::Driver { action: "the simulation".into(), reason }
}

impl Driver for Simulated {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn simulator(&self) -> Option<&Mutex<Simulator>> {
        Some(&self.simulator)
    }

    fn allocate(&self, bytes: usize) -> Result<Option<usize>> {
        Ok(self.allocate_on_card(bytes)?.inspect(|_| self.note_held(1)))
    }

    unsafe fn free(&self, address: usize) {
        self.note_held(-1);
        self.order.lock().wait_for_both();
        self.simulator.lock().free(address as u64);
    }

    fn reuse(&self, address: usize, bytes: usize) {
        self.simulator.lock().reuse(address as u64, bytes);
    }

    fn allocate_flags(&self, count: usize) -> Result<usize> {
        let bytes = 8 * count;
        let flags = self.allocate_on_card(bytes)?.ok_or(no_room(bytes))?;
        self.simulator.lock().fill_zero(flags as u64, bytes).map_err(reported)?;
        Ok(flags)
    }

    unsafe fn take_flag(&self, address: usize) -> Result<bool> {
        // It reads the flag, and then clears it.
        let taking = Use::writing(Actor::Host, Memory::Device, address, 8);
        self.in_order(|order| order.check_on_host(&Use { writes: false, ..taking.clone() }))?;
        self.in_order(|order| order.check_on_host(&taking))?;
        let (mut simulator, mut flag) = (self.simulator.lock(), [0; 8]);
        simulator.read(address as u64, &mut flag).map_err(reported)?;
        simulator.fill_zero(address as u64, flag.len()).map_err(reported)?;
        Ok(flag != [0; 8])
    }

    unsafe fn upload(&self, address: usize, bytes: &[u8]) -> Result<()> {
        self.admit("uploading")?;
        self.simulator.lock().write(address as u64, bytes).map_err(reported)?;
        let copy = Actor::Copy(Stream::Work);
        self.copy_and_wait(Use::writing(copy, Memory::Device, address, bytes.len()))
    }

    unsafe fn download(&self, bytes: &mut [u8], address: usize) -> Result<()> {
        self.admit("downloading")?;
        self.simulator.lock().read(address as u64, bytes).map_err(reported)?;
        let copy = Actor::Copy(Stream::Work);
        self.copy_and_wait(Use::reading(copy, Memory::Device, address, bytes.len()))
    }

    unsafe fn fill_zero(&self, address: usize, bytes: usize) -> Result<()> {
        self.admit("clearing")?;
        self.simulator.lock().fill_zero(address as u64, bytes).map_err(reported)?;
        let clear = Use::writing(Actor::Clear, Memory::Device, address, bytes);
        self.in_order(|order| order.queue(Stream::Work, &[clear]))
    }

    unsafe fn launch(&self, entry: &'static Entry, grid: Grid, args: *const ()) -> Result<()> {
        if !self.admit("launching")? {
            return Err(no_room(0));
        }
        let mut simulator = self.simulator.lock();
        // SAFETY: the caller's contract.
        let outcome = unsafe { simulator.launch(entry, grid, args) }.map_err(reported);
        let by_kernel = |Touch { addresses, writes, site }| {
            let actor = Actor::Kernel(entry.name, site);
            Use { actor, memory: Memory::Device, addresses, writes }
        };
        let uses: Vec<_> = simulator.footprint().iter().cloned().map(by_kernel).collect();
        drop(simulator);
        outcome.and(self.in_order(|order| order.queue(Stream::Work, &uses)))
    }

    fn wait(&self) -> Result<()> {
        self.admit("waiting").map(|_| self.order.lock().wait(Stream::Work))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>> {
        if !self.admit("pinning")? {
            return Ok(None);
        }
        Ok(bytemuck::try_zeroed_vec::<u64>(bytes.div_ceil(8)).ok().map(|mut words| {
            let address = words.as_mut_ptr().expose_provenance();
            self.note_held(1);
            self.pinned.lock().insert(address, words);
            address
        }))
    }

    unsafe fn free_pinned(&self, address: usize) {
        self.note_held(-1);
        self.order.lock().wait_for_both();
        self.pinned.lock().remove(&address);
    }

    fn will_write_pinned(&self, address: usize, bytes: usize) -> Result<()> {
        let write = Use::writing(Actor::Host, Memory::Pinned, address, bytes);
        self.in_order(|order| order.check_on_host(&write))
    }

    unsafe fn upload_pinned(
        &self,
        stream: Stream,
        to: usize,
        from: usize,
        bytes: usize,
    ) -> Result<()> {
        self.admit("uploading")?;
        // SAFETY: by the caller's contract the source is allocated, and nothing writes it.
        let source =
            unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(from), bytes) };
        self.simulator.lock().write(to as u64, source).map_err(reported)?;
        let uses = [
            Use::reading(Actor::Copy(stream), Memory::Pinned, from, bytes),
            Use::writing(Actor::Copy(stream), Memory::Device, to, bytes),
        ];
        self.in_order(|order| order.queue(stream, &uses))
    }

    fn create_event(&self) -> Result<Event> {
        self.admit("creating an event")?;
        self.note_held(1);
        Ok(self.order.lock().create_event())
    }

    unsafe fn destroy_event(&self, event: Event) {
        self.note_held(-1);
        self.order.lock().destroy_event(event);
    }

    unsafe fn record(&self, stream: Stream, event: Event) -> Result<()> {
        self.admit("recording an event").map(|_| self.order.lock().record(stream, event))
    }

    unsafe fn hold_until(&self, stream: Stream, event: Event) -> Result<()> {
        self.admit("ordering a copy").map(|_| self.order.lock().hold_until(stream, event))
    }

    unsafe fn wait_for(&self, event: Event) -> Result<()> {
        self.admit("waiting for a copy").map(|_| self.order.lock().wait_for(event))
    }
}
