//! The coroutines that a block's threads run on.

use crate::fault::{Fault, FaultKind, Party};
use crate::machine::{Pause, Processor};
use crate::panics;
use crate::stacks::Stacks;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

type Thread = Coroutine<(), Pause, (), DefaultStack>;

pub struct Threads<'a> {
    processor: &'a Processor,
    kernel: &'a dyn Fn(),
    /// A thread has a stack only from its start to its exit, so threads that never wait share one.
    started: Vec<Option<Thread>>,
    stacks: Stacks,
}

impl<'a> Threads<'a> {
    pub fn new(processor: &'a Processor, kernel: &'a dyn Fn()) -> Self {
        let started = (0..processor.position.get().threads).map(|_| None).collect();
        Self { processor, kernel, started, stacks: Stacks::borrow() }
    }

    /// Starts or continues a thread, and runs it until it pauses or, giving `None`, exits.
    #[inline]
    pub fn resume(&mut self, thread: u32) -> Result<Option<Pause>, Fault> {
        let Self { processor, kernel, .. } = *self;
        let coroutine = match &mut self.started[thread as usize] {
            Some(coroutine) => coroutine,
            unstarted => {
                let stack = self.stacks.take()?;
                // SAFETY: the closure borrows for `'a`, and only `self` can resume the coroutine.
                unstarted.insert(unsafe {
                    Thread::with_stack_unchecked(stack, move |yielder, ()| {
                        processor.host(yielder, kernel)
                    })
                })
            }
        };
        match panics::catch(|| coroutine.resume(())) {
            Ok(CoroutineResult::Yield(pause)) => Ok(Some(pause)),
            Ok(CoroutineResult::Return(())) => {
                self.end(thread as usize);
                Ok(None)
            }
            Err(panic) => {
                let party = Party { block: processor.position.get().block, thread, site: None };
                Err(Fault::new(FaultKind::Panic, format!("{party} {panic}")))
            }
        }
    }

    /// Takes back a thread's stack, unwinding it if the thread has not exited.
    #[inline]
    fn end(&mut self, thread: usize) {
        if let Some(mut coroutine) = self.started[thread].take() {
            coroutine.force_unwind();
            self.stacks.put_back(coroutine.into_stack());
        }
    }
}

impl Drop for Threads<'_> {
    fn drop(&mut self) {
        (0..self.started.len()).for_each(|thread| self.end(thread));
    }
}
