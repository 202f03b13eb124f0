//! Finds uses of memory that no wait orders, between the streams and the host.
//!
//! The simulator runs each call at once, so timing shows nothing. Instead each stream counts its
//! operations, and a vector clock says how many of each stream's are known to have finished. The
//! host needs no count, as all that it has done precedes all that it queues. Its threads share one
//! clock, because their own locks and channels cannot be seen from here.

use super::ranges::Ranges;
use crate::driver::{Event, Stream};
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use twinops_device::host::Site;

const STREAMS: [Stream; 2] = [Stream::Work, Stream::Copies];

/// Indexed by [`Stream`].
#[derive(Clone, Copy, Default)]
struct Clock([u64; STREAMS.len()]);

impl Clock {
    fn join(&mut self, other: Self) {
        self.0 = std::array::from_fn(|stream| self.0[stream].max(other.0[stream]));
    }
}

/// The two have separate addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    /// With the flags, which the host reads in place.
    Device,
    Pinned,
}

#[derive(Clone, Copy)]
pub enum Actor {
    Host,
    Copy(Stream),
    Clear,
    Kernel(&'static str, Site),
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Host => write!(f, "the host"),
            Self::Copy(Stream::Work) => write!(f, "a copy on the work stream"),
            Self::Copy(Stream::Copies) => write!(f, "a copy on the copy stream"),
            Self::Clear => write!(f, "a clear on the work stream"),
            Self::Kernel(name, site) => write!(f, "kernel {name} at {site} on the work stream"),
        }
    }
}

#[derive(Clone)]
pub struct Use {
    pub actor: Actor,
    pub memory: Memory,
    pub addresses: Range<u64>,
    pub writes: bool,
}

impl Use {
    pub fn reading(actor: Actor, memory: Memory, address: usize, bytes: usize) -> Self {
        Self { actor, memory, addresses: address as u64..(address + bytes) as u64, writes: false }
    }

    pub fn writing(actor: Actor, memory: Memory, address: usize, bytes: usize) -> Self {
        Self { writes: true, ..Self::reading(actor, memory, address, bytes) }
    }
}

/// Two uses of the same addresses.
pub struct Race {
    pub earlier: Use,
    pub later: Use,
}

/// A stream's last read and last write of each address, with its count at the time. Whatever
/// follows those follows its earlier ones too. Indexed by [`Memory`], then by [`Use::writes`].
type LastUses = [[Ranges<(u64, Actor)>; 2]; 2];

#[derive(Default)]
pub struct Order {
    host: Clock,
    streams: [Clock; STREAMS.len()],
    uses: [LastUses; STREAMS.len()],
    /// By number. One that has not been recorded is absent.
    events: HashMap<usize, Clock>,
    events_made: usize,
}

impl Order {
    /// Queues one operation.
    pub fn queue(&mut self, stream: Stream, uses: &[Use]) -> Result<(), Box<Race>> {
        let index = stream as usize;
        self.streams[index].join(self.host);
        self.streams[index].0[index] += 1;
        let clock = self.streams[index];
        let verdict = uses.iter().try_for_each(|later| self.check(clock, later));
        for Use { actor, memory, addresses, writes } in uses.iter().cloned() {
            let last = &mut self.uses[index][memory as usize][usize::from(writes)];
            last.set(addresses, (clock.0[index], actor));
        }
        verdict
    }

    pub fn check_on_host(&self, now: &Use) -> Result<(), Box<Race>> {
        self.check(self.host, now)
    }

    fn check(&self, known: Clock, later: &Use) -> Result<(), Box<Race>> {
        for index in STREAMS.map(|stream| stream as usize) {
            if known.0[index] == self.streams[index].0[index] {
                continue;
            }
            for writes in [true, false].into_iter().filter(|&writes| writes || later.writes) {
                let last = &self.uses[index][later.memory as usize][usize::from(writes)];
                let mut rivals = last.overlapping(later.addresses.clone());
                if let Some((rival, (_, actor))) =
                    rivals.find(|(_, (count, _))| *count > known.0[index])
                {
                    let Range { start, end } = later.addresses;
                    let addresses = start.max(rival.start)..end.min(rival.end);
                    let later = Use { addresses, ..later.clone() };
                    let earlier = Use { actor, writes, ..later.clone() };
                    return Err(Box::new(Race { earlier, later }));
                }
            }
        }
        Ok(())
    }

    pub fn create_event(&mut self) -> Event {
        self.events_made += 1;
        Event(self.events_made)
    }

    pub fn destroy_event(&mut self, event: Event) {
        self.events.remove(&event.0);
    }

    pub fn record(&mut self, stream: Stream, event: Event) {
        self.events.insert(event.0, self.streams[stream as usize]);
    }

    pub fn hold_until(&mut self, stream: Stream, event: Event) {
        let passed = self.passed_with(event);
        self.streams[stream as usize].join(passed);
    }

    pub fn wait_for(&mut self, event: Event) {
        self.host_follows(self.passed_with(event));
    }

    pub fn wait(&mut self, stream: Stream) {
        self.host_follows(self.streams[stream as usize]);
    }

    pub fn wait_for_both(&mut self) {
        STREAMS.into_iter().for_each(|stream| self.wait(stream));
    }

    fn passed_with(&self, event: Event) -> Clock {
        self.events.get(&event.0).copied().unwrap_or_default()
    }

    fn host_follows(&mut self, clock: Clock) {
        self.host.join(clock);
        for (index, uses) in self.uses.iter_mut().enumerate() {
            // Nothing can race with what the host has seen finish.
            if self.host.0[index] == self.streams[index].0[index] {
                *uses = LastUses::default();
            }
        }
    }
}
