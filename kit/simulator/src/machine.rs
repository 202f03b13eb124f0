//! Answers a kernel's instructions, on the stack of the thread that issues them.

use crate::checker::Checker;
use crate::fault::Fault;
use corosensei::Yielder;
use std::cell::{Cell, RefCell};
use std::ptr;
use twinops_device::host::{Access, AccessKind, Lanes, Machine, Position, Site};
use twinops_device::kernel::LaunchShape;
use twinops_device::warp::WARP_SIZE;

/// A thread gives way before one atomic in this many.
const ATOMICS_PER_PREEMPTION: u32 = 16;

/// Why a thread hands control back to the scheduler.
pub enum Pause {
    Barrier(Site),
    Exchange(u32, Site),
    Preempted,
    /// The thread must not be resumed.
    Faulted(Box<Fault>),
}

/// What the threads of a launch share with their scheduler. No borrow lasts across a pause.
pub struct Processor {
    pub position: Cell<Position>,
    pub checker: RefCell<Checker>,
    pub rng: RefCell<fastrand::Rng>,
    /// The words of each warp's last completed exchange.
    pub exchanged: Vec<Cell<Lanes>>,
    /// The running thread's way back to the scheduler.
    yielder: Cell<*const Yielder<(), Pause>>,
}

impl Processor {
    pub fn new(checker: Checker, rng: fastrand::Rng, shape: LaunchShape) -> Self {
        let LaunchShape { threads, blocks, .. } = shape;
        Self {
            position: Cell::new(Position { thread: 0, block: 0, threads, blocks }),
            checker: RefCell::new(checker),
            rng: RefCell::new(rng),
            exchanged: vec![Cell::default(); (threads / WARP_SIZE) as usize],
            yielder: Cell::new(ptr::null()),
        }
    }

    /// Runs `thread` on the coroutine that `yielder` belongs to.
    pub fn host(&self, yielder: &Yielder<(), Pause>, thread: impl FnOnce()) {
        self.yielder.set(yielder);
        thread();
    }

    #[inline]
    fn pause(&self, pause: Pause) {
        let yielder = self.yielder.get();
        // SAFETY: instructions come only from inside `host`. It set the pointer to the running
        // coroutine's yielder, and the line below restores it whenever that coroutine resumes.
        unsafe { &*yielder }.suspend(pause);
        self.yielder.set(yielder);
    }
}

// SAFETY: `access` returns a pointer to bytes that are in bounds of a region. No region moves
// while a block runs, and threads switch only inside a call, before the pointer is made.
unsafe impl Machine for Processor {
    fn position(&self) -> Position {
        self.position.get()
    }

    fn access(&self, access: Access) -> *mut u8 {
        if access.kind == AccessKind::Atomic
            && self.rng.borrow_mut().u32(..).is_multiple_of(ATOMICS_PER_PREEMPTION)
        {
            self.pause(Pause::Preempted);
        }
        let checked = self.checker.borrow_mut().access(&access, self.position().thread);
        checked.unwrap_or_else(|violation| {
            let fault = self.checker.borrow().explain(violation, &access, self.position());
            self.pause(Pause::Faulted(Box::new(fault)));
            unreachable!("a thread resumed after its fault")
        })
    }

    fn barrier(&self, site: Site) {
        self.pause(Pause::Barrier(site));
    }

    fn exchange(&self, word: u32, site: Site) -> Lanes {
        self.pause(Pause::Exchange(word, site));
        self.exchanged[(self.position().thread / WARP_SIZE) as usize].get()
    }
}
