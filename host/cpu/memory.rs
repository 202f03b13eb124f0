//! Allocating, or saying that there is no room.

use crate::{Error, Result};
use bytemuck::Zeroable;
use twinops_runtime::host_memory;

/// How much of an allocation is likely to be written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Usage {
    /// Most of it. Faulting it in 4 KB at a time would take longer than computing it.
    Dense,
    /// Scattered cells, each of which would cost a huge page.
    Sparse,
    /// All of it, before any is read. It need not start as zeros, which would take a pass of its own.
    Overwritten,
}

/// Zeros, unless they are to be [overwritten](Usage::Overwritten).
pub(crate) fn bytes_for(usage: Usage, len: usize) -> Result<Vec<u8>> {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if usage == Usage::Overwritten {
        check_room(len)?;
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(len).map_err(|_| no_room(len))?;
        // SAFETY: the assembly does nothing, but may have written any values there for all that the
        // compiler knows, so the bytes count as initialised.
        unsafe {
            std::arch::asm!("/* {} */", in(reg) bytes.as_mut_ptr(), options(nostack, preserves_flags));
            bytes.set_len(len);
        }
        choose_page_size(&bytes, usage);
        return Ok(bytes);
    }
    zeroed_vec_for(usage, len)
}

pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    zeroed_vec_for(Usage::Dense, len)
}

pub(crate) fn zeroed_vec_for<T: Zeroable>(usage: Usage, len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    check_room(bytes)?;
    let zeros = bytemuck::try_zeroed_vec(len).map_err(|()| no_room(bytes))?;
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
            if usage == Usage::Sparse { libc::MADV_NOHUGEPAGE } else { libc::MADV_HUGEPAGE };
        // SAFETY: the pages lie within `memory`, and the advice changes none of their contents.
        // If it is refused, the pages stay as they are.
        unsafe { libc::madvise(start, bytes, advice) };
    }
}

/// Whether the system has yet to provide the page at `address`, or `false` if that is not known.
pub(crate) fn is_untouched(address: usize) -> bool {
    #[cfg(target_os = "linux")]
    {
        // A multiple of every usual page size.
        let (page, mut state) = (address & !0xffff, 0);
        // SAFETY: it reads no memory, and writes a byte for the one page.
        let status =
            unsafe { libc::mincore(std::ptr::without_provenance_mut(page), 1, &mut state) };
        status == 0 && state & 1 == 0
    }
    #[cfg(not(target_os = "linux"))]
    {
        _ = address;
        false
    }
}

pub(crate) fn check_room(bytes: usize) -> Result<()> {
    if host_memory::could_hold(bytes) { Ok(()) } else { Err(no_room(bytes)) }
}

pub(crate) fn no_room(bytes: usize) -> Error {
    Error::out_of_memory("cpu".into(), bytes)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_page_is_untouched_until_it_is_written() {
        let mut bytes = super::zeroed_vec::<u8>(128 << 20).unwrap();
        let middle = bytes.as_ptr().addr() + bytes.len() / 2;
        assert!(super::is_untouched(middle));
        std::hint::black_box(&mut bytes)[63 << 20..65 << 20].fill(1);
        assert!(!super::is_untouched(middle) && !super::is_untouched(0));
    }
}
