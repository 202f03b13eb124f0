//! The driver interface on the simulator.

mod graphs;
mod options;
mod order;
mod probe;
mod race;
mod ranges;
#[cfg(test)]
mod tests;

pub use options::SimulatorOptions;
pub use probe::Probe;
pub use twinops_simulator::{Profile, ProfileRow};

use crate::driver::{Arguments, Driver, Event, Stream};
use crate::error::forked;
use crate::fork::FirstUse;
use crate::{Error, Gpu, Limits, Result, host_memory};
use graphs::{Recordings, Step};
use order::{Actor, Memory, Order, Race, Use};
use parking_lot::Mutex;
use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use twinops_device::Grid;
use twinops_device::kernel::Entry;
use twinops_simulator::{Config, Fault, FaultKind, Simulator, Touch};

pub fn open(options: SimulatorOptions, probe: Option<Probe>) -> Result<Arc<Gpu>> {
    let (limits, seed) = options.checked()?;
    Ok(Arc::new(Gpu::new("sim".into(), Box::new(Simulated::new(limits, seed, probe)), true)))
}

/// Each call runs to its end at once. `order` tracks what a card could still be doing, so a call
/// must count there as a wait exactly if it waits on a card. Siblings take turns in one work
/// stream.
struct Simulated {
    limits: Limits,
    simulator: Arc<Mutex<Simulator>>,
    /// Nothing else is locked while this is.
    order: Arc<Mutex<Order>>,
    recordings: Recordings,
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
        Self::around(limits, Arc::new(Mutex::new(simulator)), Arc::default(), probe)
    }

    fn around(
        limits: Limits,
        simulator: Arc<Mutex<Simulator>>,
        order: Arc<Mutex<Order>>,
        probe: Option<Probe>,
    ) -> Self {
        let (recordings, pinned) = Default::default();
        Self { limits, simulator, order, recordings, pinned, opened: FirstUse::now(), probe }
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

    fn sibling(&self) -> Result<Box<dyn Driver>> {
        self.admit("creating a stream")?;
        let (simulator, order) = (self.simulator.clone(), self.order.clone());
        Ok(Box::new(Self::around(self.limits, simulator, order, self.probe.clone())))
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

    unsafe fn copy_from(
        &self,
        to: usize,
        source: &dyn Driver,
        from: usize,
        bytes: usize,
    ) -> Result<bool> {
        let Some(source) = (source as &dyn Any).downcast_ref::<Self>() else { return Ok(false) };
        self.admit("copying between devices")?;
        let (mut moved, copy) = (vec![0; bytes], Actor::Copy(Stream::Work));
        source.simulator.lock().read(from as u64, &mut moved).map_err(reported)?;
        self.simulator.lock().write(to as u64, &moved).map_err(reported)?;
        let read = Use::reading(copy, Memory::Device, from, bytes);
        source.in_order(|order| order.queue(Stream::Work, &[read]))?;
        let write = Use::writing(copy, Memory::Device, to, bytes);
        self.in_order(|order| order.queue(Stream::Work, &[write])).map(|()| true)
    }

    unsafe fn fill_zero(&self, address: usize, bytes: usize) -> Result<()> {
        self.admit("clearing")?;
        if self.records(|| Step::Clear { address, bytes }) {
            return Ok(());
        }
        self.simulator.lock().fill_zero(address as u64, bytes).map_err(reported)?;
        let clear = Use::writing(Actor::Clear, Memory::Device, address, bytes);
        self.in_order(|order| order.queue(Stream::Work, &[clear]))
    }

    unsafe fn launch(&self, entry: &'static Entry, grid: Grid, args: &Arguments) -> Result<()> {
        if !self.admit("launching")? {
            return Err(no_room(0));
        }
        if self.records(|| Step::launch(entry, grid, args)) {
            return Ok(());
        }
        let mut simulator = self.simulator.lock();
        // SAFETY: the caller's contract.
        let outcome =
            unsafe { simulator.launch(entry, grid, args.as_ptr().cast()) }.map_err(reported);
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
