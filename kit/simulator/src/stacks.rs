//! The process's pool of coroutine stacks. Mapping a stack costs far more than running a thread.

use crate::fault::{Fault, FaultKind};
use corosensei::stack::DefaultStack;
use std::sync::{Condvar, Mutex, PoisonError};

/// Room for an unoptimised kernel and a panic's backtrace. Only the pages touched are committed.
const STACK_BYTES: usize = 1 << 20;

/// Further launches wait. A launch can need 1,024 stacks of two mappings each, and Linux allows a
/// process 65,530 mappings by default.
const CONCURRENT_LAUNCHES: usize = 16;

struct Pool {
    idle: Vec<Vec<DefaultStack>>,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), lent: 0 });
static RETURNED: Condvar = Condvar::new();

/// The stacks of one launch, which go back to the pool on drop.
pub struct Stacks(Vec<DefaultStack>);

impl Stacks {
    pub fn borrow() -> Self {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pool = RETURNED
            .wait_while(pool, |pool| pool.lent == CONCURRENT_LAUNCHES)
            .unwrap_or_else(PoisonError::into_inner);
        pool.lent += 1;
        Self(pool.idle.pop().unwrap_or_default())
    }

    /// The stack that was put back last, which is likely to be in the cache, or a new one.
    #[inline]
    pub fn take(&mut self) -> Result<DefaultStack, Fault> {
        self.0.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).map_err(|error| {
            Fault::new(FaultKind::HostMemory, format!("no stack for a thread: {error}"))
        })
    }

    #[inline]
    pub fn put_back(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.idle.push(std::mem::take(&mut self.0));
        pool.lent -= 1;
        RETURNED.notify_one();
    }
}
