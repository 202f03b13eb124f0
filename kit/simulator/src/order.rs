//! Says which earlier accesses are ordered before a thread's next one.
//!
//! Time is counted in epochs: a new one starts with each block, barrier and fence. Blocks run one
//! after another, so an access is ordered if it is from this block and from before its last barrier,
//! or is the thread's own. Failing that, a warp's barrier or a pair of fences may order it.
//!
//! A fence and then an atomic publish what came before the fence. An atomic and then a fence receive
//! all that has been published. The two atomics are not checked to be on one address.

use std::collections::BTreeMap;
use twinops_device::warp::WARP_SIZE;

const LANES: usize = WARP_SIZE as usize;
/// In place of a thread: all those of a block.
const WHOLE_BLOCK: u16 = u16::MAX;

/// What a thread of the running block has taken part in. An epoch of 0 stands for never.
#[derive(Clone, Default)]
struct Thread {
    /// For each lane of its warp, the epoch before which that lane's accesses are ordered.
    lanes: [u32; LANES],
    last_atomic: u32,
    /// It has received what was published up to this epoch.
    received: u32,
    /// What its next atomic publishes: threads, each with the epoch that its accesses precede.
    fenced: Vec<(u16, u32)>,
}

struct Publication {
    block_start: u32,
    epoch: u32,
}

/// The present. Epochs start at 1.
#[derive(Default)]
pub struct Clock {
    pub epoch: u32,
    /// The first epoch of the running block.
    block_start: u32,
    /// The first epoch after the block's last barrier.
    barrier: u32,
    /// It grows to the last thread that needs an entry.
    threads: Vec<Thread>,
    /// The most that any thread had received at the last barrier, and has now.
    received_by_all: u32,
    received_by_any: u32,
    /// By a thread, and the epoch that its published accesses precede.
    published: BTreeMap<(u16, u32), Publication>,
}

impl Clock {
    fn tick(&mut self) -> u32 {
        self.epoch = self.epoch.strict_add(1);
        self.epoch
    }

    fn thread(&mut self, thread: u32) -> &mut Thread {
        if thread as usize >= self.threads.len() {
            self.threads.resize(thread as usize + 1, Thread::default());
        }
        &mut self.threads[thread as usize]
    }

    /// Makes the present epoch the first of a new block.
    pub fn start_block(&mut self) {
        (self.block_start, self.received_by_all, self.received_by_any) = (self.epoch, 0, 0);
        self.threads.clear();
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        self.received_by_all = self.received_by_any;
    }

    /// `members` are threads of one warp.
    pub fn pass_warp_barrier(&mut self, members: impl Iterator<Item = u32> + Clone) {
        let (now, mut lanes, mut received) = (self.tick(), [0; LANES], 0);
        for member in members.clone() {
            let thread = self.thread(member);
            lanes = std::array::from_fn(|lane| lanes[lane].max(thread.lanes[lane]));
            lanes[member as usize % LANES] = now;
            received = thread.received.max(received);
        }
        for member in members {
            let thread = self.thread(member);
            (thread.lanes, thread.received) = (lanes, received);
        }
    }

    pub fn pass_fence(&mut self, number: u32) {
        let (now, barrier) = (self.tick(), self.barrier);
        let thread = self.thread(number);
        let first_lane = (number / WARP_SIZE * WARP_SIZE) as u16;
        let lanes = (first_lane..).zip(thread.lanes).filter(|&(_, epoch)| epoch > barrier);
        thread.fenced = lanes.chain([(number as u16, now), (WHOLE_BLOCK, barrier)]).collect();
        thread.received = thread.received.max(thread.last_atomic);
        self.received_by_any = thread.received.max(self.received_by_any);
    }

    #[inline]
    pub fn pass_atomic(&mut self, number: u32) {
        let (epoch, block_start) = (self.epoch, self.block_start);
        let thread = self.thread(number);
        thread.last_atomic = epoch;
        if !thread.fenced.is_empty() {
            for accesses in std::mem::take(&mut thread.fenced) {
                self.published.entry(accesses).or_insert(Publication { block_start, epoch });
            }
        }
    }

    /// Whether what thread `earlier` did in `epoch` is ordered before what `thread` does now.
    #[inline]
    pub fn orders(&self, earlier: u16, epoch: u32, thread: u16) -> bool {
        epoch == 0
            || epoch >= self.block_start && (epoch < self.barrier || earlier == thread)
            || !self.threads.is_empty() && self.orders_otherwise(earlier, epoch, thread)
    }

    #[inline]
    fn orders_otherwise(&self, earlier: u16, epoch: u32, thread: u16) -> bool {
        let (lane, own) = (usize::from(earlier), self.threads.get(usize::from(thread)));
        let is_in_warp = epoch >= self.block_start && lane / LANES == usize::from(thread) / LANES;
        if is_in_warp && own.is_some_and(|own| epoch < own.lanes[lane % LANES]) {
            return true;
        }
        self.received_by_any != 0 && {
            let received = own.map_or(0, |own| own.received).max(self.received_by_all);
            [earlier, WHOLE_BLOCK].into_iter().any(|who| self.was_published(who, epoch, received))
        }
    }

    #[cold]
    fn was_published(&self, who: u16, epoch: u32, by: u32) -> bool {
        let later = self.published.range((who, epoch + 1)..=(who, u32::MAX)).map(|(_, it)| it);
        later.take_while(|it| it.block_start <= epoch).any(|it| it.epoch <= by)
    }
}
