//! Memory traffic for outputs too large for the cache. An ordinary store first reads its cache line
//! from memory; a streaming store does not, which saves a third to a half of the time.
//!
//! Other processors than x86-64 get ordinary stores and no hints.

use crate::cpu::{self, CACHE_LINE};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as arch;

/// Whether to stream when an operand has this size. Smaller results may be read again from the cache.
pub(crate) fn pays_for(bytes: usize) -> bool {
    cfg!(target_arch = "x86_64") && bytes >= 16 << 20
}

/// Hints that these bytes will be read soon. Any address will do.
#[inline(always)]
pub(crate) fn prefetch(address: usize, bytes: usize) {
    for offset in (0..bytes).step_by(CACHE_LINE) {
        cpu::prefetch(address.wrapping_add(offset));
    }
}

/// Copies bytes, streaming the target's whole cache lines.
///
/// # Safety
/// This thread must call [`finish`] before anything uses the target again.
#[inline]
pub(crate) unsafe fn copy(target: &mut [u8], source: &[u8]) {
    let head = target.as_ptr().align_offset(CACHE_LINE).min(target.len());
    let ((target_head, target), (source_head, source)) =
        (target.split_at_mut(head), source.split_at(head));
    let ((lines, target_tail), (source_lines, source_tail)) =
        (target.as_chunks_mut::<CACHE_LINE>(), source.as_chunks());
    for (line, source) in lines.iter_mut().zip(source_lines) {
        #[cfg(not(target_arch = "x86_64"))]
        line.clone_from(source);
        #[cfg(target_arch = "x86_64")]
        for (index, part) in
            bytemuck::cast::<[u8; CACHE_LINE], [arch::__m128i; 4]>(*source).into_iter().enumerate()
        {
            // SAFETY: the line is aligned and holds four parts, and the caller will fence.
            unsafe {
                arch::_mm_stream_si128(line.as_mut_ptr().cast::<arch::__m128i>().add(index), part)
            };
        }
    }
    for (ragged, source) in [(target_head, source_head), (target_tail, source_tail)] {
        if !ragged.is_empty() {
            ragged.copy_from_slice(source);
        }
    }
}

/// Orders this thread's streaming stores before whatever it does next.
pub(crate) fn finish() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 always has SSE.
    unsafe {
        arch::_mm_sfence()
    };
}
