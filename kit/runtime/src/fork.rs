//! Noticing that this process is a fork. A child has only the thread that forked: the thread pool
//! is gone, any lock may be held for ever, and the CUDA driver cannot be used. Nothing here locks.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Grows in the child of each fork.
static GENERATION: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static HAS_FORKED: Cell<bool> = const { Cell::new(false) };
}

/// The process in which something was first used.
pub struct FirstUse(AtomicU64);

impl FirstUse {
    pub const fn not_yet() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn now() -> Self {
        let first_use = Self::not_yet();
        first_use.was_before_fork();
        first_use
    }

    /// Asking counts as a use.
    #[inline]
    pub fn was_before_fork(&self) -> bool {
        let generation = GENERATION.load(Ordering::Relaxed);
        let first = self.0.load(Ordering::Acquire);
        if first == 0 {
            self.0.store(generation, Ordering::Release);
        }
        first != 0 && first != generation
    }
}

/// A number that differs in a forked child. On Linux it costs no system call.
pub fn process() -> u64 {
    match cfg!(target_os = "linux") {
        true => GENERATION.load(Ordering::Relaxed),
        false => std::process::id().into(),
    }
}

/// Whether this is the thread that a child started with.
pub fn this_thread_came_through() -> bool {
    HAS_FORKED.get()
}

/// Runs when the program or library is loaded. A handler that is registered on first use misses a
/// fork that another thread has begun, and that child then waits on whatever was being started.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static WATCH_FOR_FORKS: extern "C" fn() = {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
        HAS_FORKED.set(true);
    }

    extern "C" fn register() {
        // SAFETY: the handler only writes two words, which is allowed right after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
    register
};
