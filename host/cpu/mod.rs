//! What the twins share: access to a tensor's memory, and the split of work between threads.

pub(crate) mod capacity;
pub(crate) mod reader;
pub(crate) mod streaming;
pub(crate) mod tally;
mod threads;

pub(crate) use threads::{in_pool, map_ranges, on_threads, pool_depth, thread_count};

use crate::Result;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

/// How much of an allocation is likely to be written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Usage {
    /// Most of it. Faulting it in 4 KB at a time would take longer than computing it.
    Dense,
    /// Scattered cells, each of which would cost a huge page.
    Sparse,
}

pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    zeroed_vec_for(Usage::Dense, len)
}

pub(crate) fn zeroed_vec_for<T: Zeroable>(usage: Usage, len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    capacity::check(bytes)?;
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| capacity::no_room(bytes))?;
    choose_page_size(&zeros, usage);
    Ok(zeros)
}

#[cfg(not(target_os = "linux"))]
fn choose_page_size<T>(_: &[T], _: Usage) {}

#[cfg(target_os = "linux")]
fn choose_page_size<T>(memory: &[T], usage: Usage) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        let start = memory.as_ptr().wrapping_byte_add(skipped).cast_mut().cast();
        let advice =
            if usage == Usage::Dense { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
        // SAFETY: the pages lie within `memory`, and the advice changes none of their contents.
        // If it is refused, the pages stay as they are.
        unsafe { libc::madvise(start, bytes, advice) };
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
