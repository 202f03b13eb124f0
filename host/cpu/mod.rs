//! The host's memory and threads.

mod halves;
pub(crate) mod memory;
pub(crate) mod streaming;
mod threads;

pub(crate) use halves::{Halves, with_halves};
pub(crate) use memory::{Usage, zeroed_vec, zeroed_vec_for};
pub(crate) use threads::{in_pool, map_ranges, on_threads, pool_depth, thread_count};

use bytemuck::Pod;
use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use twinops_kernels::dtype::DType;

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

/// As [`vectorised`], with `dtype` a constant in `work`. Its loops must be `for` loops, as a closure that is
/// not inlined would lose both. It must copy the values that they capture, which a store might otherwise change.
#[inline(always)]
pub(crate) fn vectorised_for<R>(dtype: DType, work: impl FnOnce(DType) -> R) -> R {
    macro_rules! each {
        ($($name:ident)+) => {
            match dtype {
                $(DType::$name => vectorised(#[inline(always)] || work(DType::$name)),)+
                _ => work(dtype),
            }
        };
    }
    each!(Bool U8 I32 I64 F16 BF16 F32 F64)
}

pub(crate) const CACHE_LINE: usize = 64;
/// How far ahead a loop over contiguous elements asks for them.
pub(crate) const LEAD_BYTES: usize = 2048;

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

/// `elements` in groups, and what is left. Each group asks for the memory further on, as the processor's own
/// prefetching stops at the end of each page.
#[inline(always)]
pub(crate) fn prefetched<T, const N: usize>(
    elements: &[T],
) -> (impl Iterator<Item = &[T; N]>, &[T]) {
    let (groups, rest) = elements.as_chunks();
    let ask = |group: &&[T; N]| {
        streaming::prefetch(group.as_ptr().addr() + LEAD_BYTES, size_of::<[T; N]>())
    };
    (groups.iter().inspect(ask), rest)
}

/// `value as i32`, in a form that takes vector instructions.
#[inline(always)]
pub(crate) fn saturated(value: f32) -> i32 {
    const LIMIT: f32 = -(i32::MIN as f32);
    let fits = value.abs() < LIMIT;
    // SAFETY: the operand is finite, and in the range of `i32`.
    let whole: i32 = unsafe { (if fits { value } else { 0.0 }).to_int_unchecked() };
    whole | if value >= LIMIT { i32::MAX } else { 0 } | if value <= -LIMIT { i32::MIN } else { 0 }
}

/// Cuts `range` into pieces of `size`, and what is left.
#[inline(always)]
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// Stores the low `size` bytes of `bits`.
///
/// # Safety
/// As for [`slice_mut`], of one element.
#[inline(always)]
pub(crate) unsafe fn store_sized(address: usize, size: usize, bits: u64) {
    // SAFETY: the caller's contract.
    unsafe {
        match size {
            1 => slice_mut(address, 1)[0] = bits as u8,
            2 => slice_mut(address, 1)[0] = bits as u16,
            4 => slice_mut(address, 1)[0] = bits as u32,
            _ => slice_mut(address, 1)[0] = bits,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_float_saturates_as_it_does_in_a_cast() {
        let around = |bits: u32| [bits.wrapping_sub(1), bits, bits + 1];
        for value in (0..512).flat_map(|top| around(top << 23)).map(f32::from_bits) {
            assert_eq!(super::saturated(value), value as i32, "{value}");
        }
    }
}
