//! Splitting work between the threads of rayon's pool.

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use twinops_runtime::fork::{self, FirstUse};

thread_local! {
    static POOL_DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Runs work that waits for rayon. Meanwhile this thread may take on other tasks of the user's,
/// which [`pool_depth`] tells apart from its own, and which no graph of its own captures.
pub(crate) fn in_pool<R>(parallel: impl FnOnce() -> R) -> R {
    /// Puts the depth back, also on a panic.
    struct Outer(usize);

    impl Drop for Outer {
        fn drop(&mut self) {
            POOL_DEPTH.set(self.0);
        }
    }

    let _outer = Outer(POOL_DEPTH.replace(pool_depth() + 1));
    twinops_runtime::on_own_streams(parallel)
}

/// The calls of [`in_pool`] that this thread is within.
pub(crate) fn pool_depth() -> usize {
    POOL_DEPTH.get()
}

/// The threads that work may be split between. Ask before any use of rayon, and leave it alone if
/// the answer is 1: after a fork, only a pool that the child has made itself has any threads.
pub(crate) fn thread_count() -> usize {
    static POOL: FirstUse = FirstUse::not_yet();
    let is_forked = POOL.was_before_fork();
    let has_threads = match rayon::current_thread_index() {
        Some(_) => !(is_forked && fork::this_thread_came_through()),
        None => !is_forked && global_pool_has_started(),
    };
    if has_threads { rayon::current_num_threads() } else { 1 }
}

/// Left to start the pool itself, rayon would panic if the system refused it a thread.
fn global_pool_has_started() -> bool {
    static HAS_STARTED: LazyLock<bool> = LazyLock::new(|| {
        // The error for a pool that is already running has no cause.
        let failure = rayon::ThreadPoolBuilder::new().build_global().err();
        failure.is_none_or(|error| std::error::Error::source(&error).is_none())
    });
    *HAS_STARTED
}

/// Splits `0..len` into ranges of at least `grain`, maps each, and merges the results in order.
/// With less than two grains of work, the thread pool is left alone.
pub(crate) fn map_ranges<R: Send>(
    len: usize,
    grain: usize,
    map: impl Fn(Range<usize>) -> R + Sync,
    merge: impl Fn(R, R) -> R + Sync,
) -> R {
    /// Enough for threads that finish early to help the others.
    const RANGES_PER_THREAD: usize = 16;

    let grains = len / grain.max(1);
    if grains < 2 || thread_count() == 1 {
        return map(0..len);
    }
    let size = len.div_ceil(grains.min(RANGES_PER_THREAD * thread_count()));
    let range = |part: usize| part * size..len.min((part + 1) * size);

    // A thread starts on a share of its own, and only then helps with the others'. It thus meets the
    // same part of a tensor in op after op, which may still be in its core's caches.
    let parts = len.div_ceil(size);
    let threads = parts.min(thread_count());
    let start = |share: usize| share * parts / threads;
    let next: Vec<_> = (0..threads).map(|share| AtomicUsize::new(start(share))).collect();
    let take = |share: usize| {
        let is_left = |part| (part < start(share + 1)).then_some(part + 1);
        next[share].try_update(Ordering::Relaxed, Ordering::Relaxed, is_left).ok()
    };
    let work = || {
        let own = rayon::current_thread_index().unwrap_or(threads - 1);
        let shares = (own..own + threads).map(|share| share % threads);
        let parts = shares.flat_map(|share| std::iter::from_fn(move || take(share)));
        parts.map(|part| (part, map(range(part)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = on_threads(threads, work).into_iter().flatten().collect();
    results.sort_unstable_by_key(|&(part, _)| part);
    results
        .into_iter()
        .map(|(_, result)| result)
        .reduce(merge)
        .expect("there are two ranges or more")
}

/// Runs `work` that many times at once. The calling thread takes part, and wakes the others
/// together. A parallel iterator wakes them one by one, which shows in a job of a millisecond.
pub(crate) fn on_threads<R: Send>(threads: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
    if threads == 1 || thread_count() == 1 {
        return (0..threads).map(|_| work()).collect();
    }
    let mut results: Vec<_> = (0..threads).map(|_| None).collect();
    if let Some((mine, others)) = results.split_first_mut() {
        in_pool(|| {
            rayon::in_place_scope(|scope| {
                let work = &work;
                others.iter_mut().for_each(|result| scope.spawn(move |_| *result = Some(work())));
                *mine = Some(work());
            });
        });
    }
    results.into_iter().flatten().collect()
}
