//! A thread's pipeline, whose ops leave their checks for later.

use super::{CheckQueue, Pending};
use crate::cpu::pool_depth;
use crate::{Error, Result};
use std::cell::RefCell;
use std::sync::Arc;

struct Pipeline {
    queue: CheckQueue,
    /// Kept once reported, since all that follows it may be wrong.
    failure: Option<Error>,
    /// Tasks that the thread takes on while an op waits for the pool are deeper, and no part of it.
    pool_depth: usize,
}

impl Pipeline {
    fn is_current(&self) -> bool {
        self.pool_depth == pool_depth()
    }
}

thread_local! {
    /// `Some` within [`defer_checks`].
    static PIPELINE: RefCell<Option<Pipeline>> = const { RefCell::new(None) };
}

/// Puts back the pipeline of an enclosing call, also on a panic.
struct Enclosing(Option<Pipeline>);

impl Drop for Enclosing {
    fn drop(&mut self) {
        PIPELINE.set(self.0.take());
    }
}

#[inline]
pub(crate) fn is_deferring() -> bool {
    PIPELINE.with_borrow(|pipeline| pipeline.as_ref().is_some_and(Pipeline::is_current))
}

/// As [`CheckQueue::push_from_any_stream`], while [deferring](is_deferring). If that had to wait, and found a
/// failure, it is reported at once.
pub(crate) fn defer(check: Arc<Pending>) -> Result<()> {
    let has_failed = PIPELINE.with_borrow_mut(|pipeline| {
        let queue = &mut pipeline.as_mut().expect("deferring is on").queue;
        queue.push_from_any_stream(check).map(|()| queue.has_failure())
    })?;
    if has_failed { settle_deferred() } else { Ok(()) }
}

/// Waits for this thread's deferred checks, and gives the first that failed.
pub(crate) fn settle_deferred() -> Result<()> {
    let current = PIPELINE.with_borrow_mut(|slot| slot.take_if(|pipeline| pipeline.is_current()));
    let Some(mut pipeline) = current else { return Ok(()) };
    let verdict = pipeline.failure.take().map_or(Ok(()), Err).and(pipeline.queue.first_failure());
    PIPELINE.set(Some(Pipeline { failure: verdict.clone().err(), ..pipeline }));
    verdict
}

/// Deferred checks that outlast a call, for a language whose scopes are not closures.
#[derive(Default)]
pub struct Checks(pub(crate) CheckQueue);

impl Checks {
    /// Takes the checks of the ops in `work`, and does not wait for them. A read there still does.
    pub fn collect<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let queue = std::mem::take(&mut self.0);
        let pipeline = Pipeline { queue, failure: None, pool_depth: pool_depth() };
        let _enclosing = Enclosing(PIPELINE.replace(Some(pipeline)));
        let outcome = work();
        self.0 = PIPELINE.take().map(|pipeline| pipeline.queue).unwrap_or_default();
        outcome
    }

    /// Waits for them, and gives the first failure since the last call.
    ///
    /// # Errors
    /// That failure, or one of the driver.
    pub fn settle(&mut self) -> Result<()> {
        self.0.first_failure()
    }

    /// Takes over those of `other` that went into a graph.
    pub fn adopt_captured(&mut self, other: &mut Self) {
        self.0.captured.append(&mut other.0.captured);
    }
}

/// Runs a pipeline of ops without waiting for each one's check of its data.
///
/// A GPU op that can meet a bad index, label, range or exponent normally waits for its kernels, to
/// return that error itself. Within `pipeline`, on this thread, it does not wait for that.
/// The first such error then comes from the next read or [`synchronize`](crate::Device::synchronize),
/// and from this function, which waits for the checks when `pipeline` returns. Results that follow
/// a failed op are unspecified. On the CPU there is nothing to wait for, and an op fails at once.
///
/// In a rayon task, `pipeline` should not itself wait for rayon: tasks that the thread takes on
/// meanwhile would become part of it.
///
/// ```
/// use twinops::{Device, View, defer_checks, gather_nd, histogram};
///
/// let device = Device::best();
/// let table = View::from_slice(&[0.5f32, 1.5], &[2])?.to_device(&device)?;
/// let picks = View::from_slice(&[1i64, 7], &[2, 1])?.to_device(&device)?;
/// let result = defer_checks(|| histogram(gather_nd(&table, &picks, 0)?, 10));
/// assert_eq!(result.unwrap_err().kind(), "index_out_of_bounds");
/// # Ok::<(), twinops::Error>(())
/// ```
///
/// # Errors
/// The first deferred error, or else the error that `pipeline` returns.
pub fn defer_checks<T>(pipeline: impl FnOnce() -> Result<T>) -> Result<T> {
    // A graph has the checks of all that it captures.
    if twinops_runtime::is_capturing() && is_deferring() {
        return pipeline();
    }
    // A read in the inner pipeline may depend on the enclosing one's ops.
    settle_deferred()?;
    Checks::default().collect(|| {
        let result = pipeline();
        settle_deferred().and(result)
    })
}
