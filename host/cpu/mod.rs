//! What the twins share: access to a tensor's memory, and the split of work between threads.

pub(crate) mod capacity;
pub(crate) mod reader;
pub(crate) mod streaming;
pub(crate) mod tally;

use crate::Result;
use crate::fork::{self, FirstUse};
use crate::gpu::undeferred;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    capacity::check(bytes)?;
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| capacity::no_room(bytes))?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&zeros);
    Ok(zeros)
}

/// Faulting in a large result 4 KB at a time takes longer than computing it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(memory: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        let start = memory.as_ptr().wrapping_byte_add(skipped).cast_mut().cast();
        // SAFETY: the pages lie within `memory`, and the advice changes none of their contents.
        // If it is refused, the pages stay small.
        unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
    }
}

/// # Safety
/// `len` contiguous elements of a CPU tensor must start at `address`, and nothing may write them
/// during `'a`.
#[inline(always)]
pub(crate) unsafe fn slice<'a, T: Pod>(address: usize, len: usize) -> &'a [T] {
    // SAFETY: the caller's contract. A tensor's elements are initialised and aligned.
    unsafe { std::slice::from_raw_parts(with_exposed_provenance(address), len) }
}

/// # Safety
/// `len` contiguous elements of a writable CPU tensor must start at `address`, and nothing else may
/// use them during `'a`. A `bool` tensor must be left with only 0s and 1s.
#[inline(always)]
pub(crate) unsafe fn slice_mut<'a, T: Pod>(address: usize, len: usize) -> &'a mut [T] {
    // SAFETY: the caller's contract. A tensor's elements are initialised and aligned.
    unsafe { std::slice::from_raw_parts_mut(with_exposed_provenance_mut(address), len) }
}

/// An element of `size` bytes, in the low bytes of a zeroed word.
///
/// # Safety
/// As for [`slice`], of one element.
#[inline(always)]
pub(crate) unsafe fn load_sized(address: usize, size: usize) -> u64 {
    // SAFETY: the caller's contract.
    unsafe {
        match size {
            1 => slice::<u8>(address, 1)[0].into(),
            2 => slice::<u16>(address, 1)[0].into(),
            4 => slice::<u32>(address, 1)[0].into(),
            _ => slice::<u64>(address, 1)[0],
        }
    }
}

/// Runs `work`, an `#[inline(always)]` closure, compiled for the vector instructions of this CPU.
#[multiversion::multiversion(targets("x86_64+avx2+bmi2+popcnt"))]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    work()
}

pub(crate) const CACHE_LINE: usize = 64;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 CPU has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Cuts `range` into pieces of `size`, and what is left.
#[inline(always)]
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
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
        undeferred(|| {
            rayon::in_place_scope(|scope| {
                let work = &work;
                others.iter_mut().for_each(|result| scope.spawn(move |_| *result = Some(work())));
                *mine = Some(work());
            });
        });
    }
    results.into_iter().flatten().collect()
}
