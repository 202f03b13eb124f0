//! Answers a kernel's instructions, on the stack of the thread that issues them.

use crate::checker::Checker;
use crate::fault::Fault;
use crate::paths::{self, Path};
use corosensei::Yielder;
use std::alloc::Layout;
use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::ptr;
use twinops_device::Grid;
use twinops_device::host::{Access, AccessKind, Lanes, Machine, Position, Register, Site};
use twinops_device::warp::WARP_SIZE;

/// A thread gives way before one atomic in this many.
const ATOMICS_PER_PREEMPTION: u32 = 16;

/// Where a thread waits for others, and how it came there.
#[derive(Clone, Copy)]
pub struct Call {
    pub site: Site,
    pub path: Path,
}

/// A lane's part in an exchange.
#[derive(Clone, Copy)]
pub struct Offer {
    pub word: u32,
    pub mask: u32,
    pub orders_memory: bool,
}

/// Why a thread hands control back to the scheduler.
pub enum Pause {
    /// With the thread's vote.
    Barrier(bool, Call),
    Exchange(Offer, Call),
    /// The answer to [`Processor::wants_backtrace`]. The thread still waits where it did.
    Traced(Box<Backtrace>),
    Preempted,
    /// The thread must not be resumed.
    Faulted(Box<Fault>),
}

/// What the threads of a launch share with their scheduler. No borrow lasts across a pause.
pub struct Processor {
    pub position: Cell<Position>,
    pub checker: RefCell<Checker>,
    pub rng: RefCell<fastrand::Rng>,
    /// The words of each warp's last completed exchange with a full mask.
    pub exchanged: Vec<Cell<Lanes>>,
    /// Those of each thread's last with another mask, as its warp may complete more before it runs.
    pub exchanged_in_part: RefCell<Vec<Lanes>>,
    /// The true votes at the last completed barrier.
    pub votes: Cell<u32>,
    /// Makes the next thread that is resumed give its backtrace, and not go on.
    pub wants_backtrace: Cell<bool>,
    grid: Grid,
    /// The bytes of the card's shared memory that are left for static arrays.
    static_room: usize,
    /// The running thread's way back to the scheduler.
    yielder: Cell<*const Yielder<(), Pause>>,
}

impl Processor {
    pub fn new(checker: Checker, rng: fastrand::Rng, grid: Grid, static_room: usize) -> Self {
        let [threads, blocks] = [grid.threads, grid.blocks].map(|sides| sides.iter().product());
        Self {
            position: Cell::new(Position { thread: 0, block: 0, threads, blocks }),
            checker: RefCell::new(checker),
            rng: RefCell::new(rng),
            exchanged: vec![Cell::default(); u32::div_ceil(threads, WARP_SIZE) as usize],
            exchanged_in_part: RefCell::default(),
            votes: Cell::new(0),
            wants_backtrace: Cell::new(false),
            grid,
            static_room,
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

    /// Pauses until the other threads have come.
    #[inline]
    fn wait(&self, site: Site, pause: impl FnOnce(Call) -> Pause) {
        // SAFETY: a coroutine keeps its yielder at the base of its stack.
        let path = unsafe { paths::current(self.yielder.get().addr(), site) };
        self.pause(pause(Call { site, path }));
        while self.wants_backtrace.take() {
            self.pause(Pause::Traced(Box::new(Backtrace::force_capture())));
        }
    }

    #[cold]
    fn fail(&self, fault: Fault) -> ! {
        self.pause(Pause::Faulted(Box::new(fault)));
        unreachable!("a thread resumed after its fault")
    }
}

/// One coordinate of the `number`th place in a box, with x varying fastest.
#[inline]
fn coordinate(number: u32, [x, y, _]: [u32; 3], axis: usize) -> u32 {
    match axis {
        0 if number < x => number,
        0 => number % x,
        1 => number / x % y,
        _ => number / x / y,
    }
}

// SAFETY: `access` returns a pointer to bytes that are in bounds of a region. No region moves
// while a block runs, and threads switch only inside a call, before the pointer is made.
unsafe impl Machine for Processor {
    fn position(&self) -> Position {
        self.position.get()
    }

    fn access(&self, access: Access) -> *mut u8 {
        if access.kind == AccessKind::Atomic {
            if self.rng.borrow_mut().u32(..).is_multiple_of(ATOMICS_PER_PREEMPTION) {
                self.give_way();
            }
            self.checker.borrow_mut().clock.pass_atomic(self.position().thread);
        }
        let checked = self.checker.borrow_mut().access(&access, self.position().thread);
        checked.unwrap_or_else(|violation| {
            let fault = self.checker.borrow().explain(violation, &access, self.position());
            self.fail(fault)
        })
    }

    fn register(&self, register: Register, axis: usize) -> u32 {
        match register {
            Register::ThreadIdx => coordinate(self.position().thread, self.grid.threads, axis),
            Register::BlockIdx => coordinate(self.position().block, self.grid.blocks, axis),
            Register::BlockDim => self.grid.threads[axis],
            Register::GridDim => self.grid.blocks[axis],
        }
    }

    fn shared_array(&self, layout: &'static Layout) -> u32 {
        let address = self.checker.borrow_mut().arrays.address(layout, self.static_room);
        address.unwrap_or_else(|fault| self.fail(fault))
    }

    fn barrier(&self, vote: bool, site: Site) -> u32 {
        self.wait(site, |call| Pause::Barrier(vote, call));
        self.votes.get()
    }

    fn exchange(&self, word: u32, mask: u32, site: Site) -> Lanes {
        self.wait(site, |call| Pause::Exchange(Offer { word, mask, orders_memory: false }, call));
        let thread = self.position().thread;
        match mask {
            u32::MAX => self.exchanged[(thread / WARP_SIZE) as usize].get(),
            _ => self.exchanged_in_part.borrow()[thread as usize],
        }
    }

    fn warp_barrier(&self, mask: u32, site: Site) {
        self.wait(site, |call| Pause::Exchange(Offer { word: 0, mask, orders_memory: true }, call));
    }

    fn fence(&self) {
        self.checker.borrow_mut().clock.pass_fence(self.position().thread);
    }

    fn give_way(&self) {
        self.pause(Pause::Preempted);
    }
}
