//! Decides which thread of a block runs next, and finds barriers and exchanges that diverge.

use crate::fault::{Fault, FaultKind, Party};
use crate::machine::{Pause, Processor};
use crate::threads::Threads;
use std::ops::Range;
use std::ptr;
use twinops_device::host::{Lanes, Position, Site};
use twinops_device::warp::WARP_SIZE;

/// A barrier or an exchange at which threads are gathering.
#[derive(Clone, Copy, Default)]
struct Meeting {
    arrived: u32,
    /// The thread that came first, and where it waits.
    first: Option<(u32, Site)>,
}

impl Meeting {
    /// Whether `thread` is the last of `expected`, or an error if it is at another call than the
    /// first was.
    #[inline]
    fn arrive(&mut self, thread: u32, site: Site, expected: u32) -> Result<bool, (u32, Site)> {
        let first = *self.first.get_or_insert((thread, site));
        if !ptr::eq(first.1, site) && first.1 != site {
            return Err(first);
        }
        self.arrived += 1;
        let complete = self.arrived == expected;
        if complete {
            *self = Self::default();
        }
        Ok(complete)
    }
}

#[derive(Clone, Default)]
struct Warp {
    exchange: Meeting,
    words: Lanes,
}

/// What a thread did when it last stopped running.
#[derive(Clone, Copy)]
enum Stop {
    Exit,
    Barrier(Site),
    Exchange,
}

/// Runs the blocks of a launch, one at a time.
pub struct Scheduler<'a> {
    processor: &'a Processor,
    threads: Threads<'a>,
    /// The last runs next. A warp's lanes are together, which keeps few stacks in use.
    ready: Vec<u32>,
    stops: Vec<Stop>,
    barrier: Meeting,
    warps: Vec<Warp>,
    warp_order: Vec<u32>,
}

impl<'a> Scheduler<'a> {
    pub fn new(processor: &'a Processor, threads: Threads<'a>) -> Self {
        let count = processor.position.get().threads;
        Self {
            processor,
            threads,
            ready: Vec::with_capacity(count as usize),
            stops: vec![Stop::Exit; count as usize],
            barrier: Meeting::default(),
            warps: vec![Warp::default(); (count / WARP_SIZE) as usize],
            warp_order: (0..count / WARP_SIZE).collect(),
        }
    }

    pub fn run_block(&mut self, block: u32) -> Result<(), Fault> {
        let position = &self.processor.position;
        position.update(|position| Position { block, ..position });
        self.release_block();
        while let Some(thread) = self.ready.pop() {
            position.update(|position| Position { thread, ..position });
            match self.threads.resume(thread)? {
                None => self.stops[thread as usize] = Stop::Exit,
                Some(Pause::Barrier(site)) => self.arrive_at_barrier(thread, site)?,
                Some(Pause::Exchange(word, site)) => self.arrive_at_exchange(thread, word, site)?,
                Some(Pause::Preempted) => self.preempt(thread),
                Some(Pause::Faulted(fault)) => return Err(*fault),
            }
        }
        self.check_none_waits()
    }

    fn arrive_at_barrier(&mut self, thread: u32, site: Site) -> Result<(), Fault> {
        self.stops[thread as usize] = Stop::Barrier(site);
        let arrival = self.barrier.arrive(thread, site, self.stops.len() as u32);
        let diverged =
            |first| self.divergence(FaultKind::DivergentBarrier, first, (thread, Some(site)));
        if arrival.map_err(diverged)? {
            self.processor.checker.borrow_mut().pass_barrier();
            self.release_block();
        }
        Ok(())
    }

    fn arrive_at_exchange(&mut self, thread: u32, word: u32, site: Site) -> Result<(), Fault> {
        self.stops[thread as usize] = Stop::Exchange;
        let index = (thread / WARP_SIZE) as usize;
        let warp = &mut self.warps[index];
        warp.words[(thread % WARP_SIZE) as usize] = word;
        let arrival = warp.exchange.arrive(thread, site, WARP_SIZE);
        let diverged =
            |first| self.divergence(FaultKind::DivergentExchange, first, (thread, Some(site)));
        if arrival.map_err(diverged)? {
            self.processor.exchanged[index].set(self.warps[index].words);
            self.release_warp(thread / WARP_SIZE);
        }
        Ok(())
    }

    /// Trades places with any thread that is ready.
    fn preempt(&mut self, thread: u32) {
        let last = self.ready.len();
        self.ready.push(thread);
        self.ready.swap(last, self.processor.rng.borrow_mut().usize(..=last));
    }

    fn release_block(&mut self) {
        self.processor.rng.borrow_mut().shuffle(&mut self.warp_order);
        for index in 0..self.warp_order.len() {
            self.release_warp(self.warp_order[index]);
        }
    }

    fn release_warp(&mut self, warp: u32) {
        let start = self.ready.len();
        self.ready.extend(lanes(warp));
        self.processor.rng.borrow_mut().shuffle(&mut self.ready[start..]);
    }

    /// With no thread ready, one that still waits does so for ever.
    fn check_none_waits(&self) -> Result<(), Fault> {
        for (index, warp) in (0..).zip(&self.warps) {
            if let Some(first) = warp.exchange.first {
                let absent = lanes(index).find_map(|lane| match self.stops[lane as usize] {
                    Stop::Exit => Some((lane, None)),
                    Stop::Barrier(site) => Some((lane, Some(site))),
                    Stop::Exchange => None,
                });
                let absent = absent.expect("an exchange that all lanes reach completes");
                return Err(self.divergence(FaultKind::DivergentExchange, first, absent));
            }
        }
        self.barrier.first.map_or(Ok(()), |first| {
            let absent = self.stops.iter().position(|stop| matches!(stop, Stop::Exit));
            let absent = absent.expect("a barrier that all threads reach completes");
            Err(self.divergence(FaultKind::DivergentBarrier, first, (absent as u32, None)))
        })
    }

    /// `absent` is a thread that does not come, and where it waits instead unless it has exited.
    #[cold]
    fn divergence(
        &self,
        kind: FaultKind,
        waiting: (u32, Site),
        absent: (u32, Option<Site>),
    ) -> Fault {
        let block = self.processor.position.get().block;
        let waiting = Party { block, thread: waiting.0, site: Some(waiting.1) };
        let absent = Party { block, thread: absent.0, site: absent.1 };
        let instead = if absent.site.is_some() { "waits there instead" } else { "has exited" };
        Fault::new(kind, format!("{waiting} waits, but {absent} {instead}"))
    }
}

fn lanes(warp: u32) -> Range<u32> {
    warp * WARP_SIZE..(warp + 1) * WARP_SIZE
}
