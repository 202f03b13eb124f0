//! Decides which thread of a block runs next, and finds barriers and exchanges that diverge.

use crate::fault::{Fault, FaultKind, Party};
use crate::machine::{Call, Offer, Pause, Processor};
use crate::threads::Threads;
use crate::{forks, paths};
use std::ptr;
use twinops_device::host::{Lanes, Position, Site};
use twinops_device::warp::WARP_SIZE;

/// What is read from a lane that takes no part in an exchange. It is a NaN as a float of any width.
const ARBITRARY: u32 = 0xfffb_fead;

/// A barrier or an exchange at which threads are gathering.
#[derive(Clone, Copy)]
struct Meeting {
    arrived: u32,
    /// The thread that came first, and where it waits.
    first: (u32, Call),
}

#[derive(Clone)]
struct Warp {
    /// Each with its mask.
    exchanges: Vec<(u32, Meeting)>,
    words: Lanes,
}

/// What a thread did when it last stopped running.
#[derive(Clone, Copy)]
enum Stop {
    Exit,
    Barrier(Site),
    Exchange { mask: u32, site: Site },
}

/// Runs the blocks of a launch, one at a time.
pub struct Scheduler<'a> {
    processor: &'a Processor,
    threads: Threads<'a>,
    /// The last runs next. A warp's lanes are together, which keeps few stacks in use.
    ready: Vec<u32>,
    stops: Vec<Stop>,
    barrier: Option<Meeting>,
    votes: u32,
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
            barrier: None,
            votes: 0,
            warps: vec![
                Warp { exchanges: Vec::new(), words: [ARBITRARY; _] };
                count.div_ceil(WARP_SIZE) as usize
            ],
            warp_order: (0..count.div_ceil(WARP_SIZE)).collect(),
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
                Some(Pause::Barrier(vote, call)) => self.arrive_at_barrier(thread, vote, call)?,
                Some(Pause::Exchange(offer, call)) => {
                    self.arrive_at_exchange(thread, offer, call)?
                }
                Some(Pause::Traced(_)) => unreachable!("no backtrace was asked for"),
                Some(Pause::Preempted) => self.preempt(thread),
                Some(Pause::Faulted(fault)) => return Err(*fault),
            }
        }
        self.check_none_waits()
    }

    fn arrive_at_barrier(&mut self, thread: u32, vote: bool, call: Call) -> Result<(), Fault> {
        self.stops[thread as usize] = Stop::Barrier(call.site);
        self.votes += u32::from(vote);
        let meeting = self.barrier.get_or_insert(Meeting { arrived: 0, first: (thread, call) });
        meeting.arrived += 1;
        let Meeting { arrived, first } = *meeting;
        self.check_same_call(FaultKind::DivergentBarrier, first, (thread, call))?;
        if arrived as usize == self.stops.len() {
            self.barrier = None;
            self.processor.votes.set(std::mem::take(&mut self.votes));
            self.processor.checker.borrow_mut().pass_barrier();
            self.release_block();
        }
        Ok(())
    }

    fn arrive_at_exchange(&mut self, thread: u32, offer: Offer, call: Call) -> Result<(), Fault> {
        let (Offer { word, mask, .. }, site) = (offer, call.site);
        let (index, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
        if mask >> lane & 1 == 0 {
            let party = self.party(thread, Some(site));
            let detail = format!("{party} is lane {lane}, which its mask {mask:#010x} leaves out");
            return Err(Fault::new(FaultKind::DivergentExchange, detail));
        }
        self.stops[thread as usize] = Stop::Exchange { mask, site };
        let Warp { exchanges, words } = &mut self.warps[index as usize];
        words[lane as usize] = word;
        let place = exchanges.iter().position(|&(other, _)| other == mask).unwrap_or_else(|| {
            exchanges.push((mask, Meeting { arrived: 0, first: (thread, call) }));
            exchanges.len() - 1
        });
        exchanges[place].1.arrived += 1;
        let Meeting { arrived, first } = exchanges[place].1;
        self.check_same_call(FaultKind::DivergentExchange, first, (thread, call))?;
        if arrived == self.existing(index, mask).count_ones() {
            self.warps[index as usize].exchanges.swap_remove(place);
            self.complete_exchange(index, offer);
        }
        Ok(())
    }

    fn complete_exchange(&mut self, warp: u32, Offer { mask, orders_memory, .. }: Offer) {
        let (words, members) = (self.warps[warp as usize].words, self.members(warp, mask));
        if orders_memory {
            self.processor.checker.borrow_mut().clock.pass_warp_barrier(members);
        } else if mask == u32::MAX {
            self.processor.exchanged[warp as usize].set(words);
        } else {
            let words =
                std::array::from_fn(|i| if mask >> i & 1 == 1 { words[i] } else { ARBITRARY });
            let mut exchanged = self.processor.exchanged_in_part.borrow_mut();
            exchanged.resize(self.stops.len(), words);
            members.for_each(|thread| exchanged[thread as usize] = words);
        }
        self.release_lanes(warp, mask);
    }

    /// The lanes of `mask` that are not past the end of the block.
    #[inline]
    fn existing(&self, warp: u32, mask: u32) -> u32 {
        mask & u32::MAX >> ((warp + 1) * WARP_SIZE).saturating_sub(self.stops.len() as u32)
    }

    /// Their threads.
    #[inline]
    fn members(&self, warp: u32, mask: u32) -> impl Iterator<Item = u32> + Clone + use<> {
        let mask = self.existing(warp, mask);
        let lanes = (0..WARP_SIZE).filter(move |lane| mask >> lane & 1 == 1);
        lanes.map(move |lane| warp * WARP_SIZE + lane)
    }

    #[inline]
    fn check_same_call(
        &mut self,
        kind: FaultKind,
        (first, expected): (u32, Call),
        (thread, call): (u32, Call),
    ) -> Result<(), Fault> {
        if !ptr::eq(expected.site, call.site) && expected.site != call.site {
            return Err(self.divergence(kind, (first, expected.site), (thread, Some(call.site))));
        }
        let paths = [expected.path, call.path];
        if expected.path != call.path && !paths::are_copies(paths) {
            self.check_same_source(kind, [first, thread], call.site)?;
            paths::note_copies(paths);
        }
        Ok(())
    }

    /// For two threads that wait at one source line, but came by different machine code.
    #[cold]
    fn check_same_source(
        &mut self,
        kind: FaultKind,
        threads: [u32; 2],
        site: Site,
    ) -> Result<(), Fault> {
        let mut backtraces = Vec::new();
        for thread in threads {
            self.processor.wants_backtrace.set(true);
            let Some(Pause::Traced(backtrace)) = self.threads.resume(thread)? else {
                unreachable!("a waiting thread gives its backtrace")
            };
            backtraces.push(format!("{backtrace:#}"));
        }
        forks::find(&backtraces[0], &backtraces[1]).map_or(Ok(()), |[here, there]| {
            let [waiting, other] = threads.map(|thread| self.party(thread, Some(site)));
            let detail = format!(
                "{waiting} waits by way of {here} but {other} waits by way of {there} instead"
            );
            Err(Fault::new(kind, detail))
        })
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
            self.release_lanes(self.warp_order[index], u32::MAX);
        }
    }

    fn release_lanes(&mut self, warp: u32, mask: u32) {
        let start = self.ready.len();
        match self.existing(warp, mask) {
            u32::MAX => self.ready.extend(warp * WARP_SIZE..(warp + 1) * WARP_SIZE),
            _ => self.ready.extend(self.members(warp, mask)),
        }
        self.processor.rng.borrow_mut().shuffle(&mut self.ready[start..]);
    }

    /// With no thread ready, one that still waits does so for ever.
    fn check_none_waits(&self) -> Result<(), Fault> {
        for (index, warp) in (0..).zip(&self.warps) {
            if let Some(&(mask, Meeting { first: (first, call), .. })) = warp.exchanges.first() {
                let absent =
                    self.members(index, mask).find_map(|lane| match self.stops[lane as usize] {
                        Stop::Exit => Some((lane, None)),
                        Stop::Exchange { mask: other, .. } if other == mask => None,
                        Stop::Barrier(site) | Stop::Exchange { site, .. } => {
                            Some((lane, Some(site)))
                        }
                    });
                let absent = absent.expect("an exchange that all lanes reach completes");
                return Err(self.divergence(
                    FaultKind::DivergentExchange,
                    (first, call.site),
                    absent,
                ));
            }
        }
        self.barrier.map_or(Ok(()), |Meeting { first: (first, call), .. }| {
            let absent = self.stops.iter().position(|stop| matches!(stop, Stop::Exit));
            let absent = absent.expect("a barrier that all threads reach completes") as u32;
            Err(self.divergence(FaultKind::DivergentBarrier, (first, call.site), (absent, None)))
        })
    }

    fn party(&self, thread: u32, site: Option<Site>) -> Party {
        Party { block: self.processor.position.get().block, thread, site }
    }

    /// `absent` is a thread that does not come, and where it waits instead unless it has exited.
    #[cold]
    fn divergence(
        &self,
        kind: FaultKind,
        waiting: (u32, Site),
        absent: (u32, Option<Site>),
    ) -> Fault {
        let instead = match [waiting.0, absent.0].map(|thread| self.stops[thread as usize]) {
            [_, Stop::Exit] => "has exited".into(),
            [Stop::Exchange { mask, .. }, Stop::Exchange { mask: other, .. }] if mask != other => {
                format!("waits there with the mask {other:#010x} instead of {mask:#010x}")
            }
            _ => "waits there instead".into(),
        };
        let (waiting, absent) =
            (self.party(waiting.0, Some(waiting.1)), self.party(absent.0, absent.1));
        Fault::new(kind, format!("{waiting} waits, but {absent} {instead}"))
    }
}
