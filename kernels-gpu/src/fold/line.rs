//! The axis along which a folding thread takes several elements at a time.

use super::Fold;
use crate::index::Divisor;
use crate::pack::Pack;
use twinops_device::Global;

/// How a whole pack can be loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Reach {
    Aligned,
    Unaligned,
    Strided,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    pub len: u32,
    pub reach: Reach,
    pub stride: i64,
    /// The last may be short.
    pub packs: Divisor,
}

impl Line {
    /// The elements of a pack from which each goes to a result of its own.
    pub const ACROSS: usize = 4;

    /// The `len` elements from number `first` on. Past the line's end come ones that change no result.
    ///
    /// # Safety
    /// A line of `F`'s elements must begin at `start`, and `first` be a multiple of `len` within it.
    #[inline]
    pub unsafe fn load<F: Fold>(&self, start: Global<u8>, first: u32, len: usize) -> Pack {
        let (at, left) = (start.byte_offset(i64::from(first) * self.stride), self.len - first);
        // SAFETY: the caller's contract.
        unsafe {
            match self.reach {
                Reach::Aligned if left >= len as u32 => Pack::load(at, len * F::SIZE, true),
                Reach::Unaligned if left >= len as u32 => Pack::load(at, len * F::SIZE, false),
                _ => {
                    let first = at.load_sized(F::SIZE as u32);
                    Pack::of_elements(len, F::SIZE, |nth| match nth {
                        0 => first,
                        _ if (nth as u32) < left => {
                            at.byte_offset(nth as i64 * self.stride).load_sized(F::SIZE as u32)
                        }
                        _ if F::IGNORES_REPEATS => first,
                        _ => 0,
                    })
                }
            }
        }
    }

    /// Several packs, each by its line's start and its first element. If all packs are whole and
    /// aligned, there is nothing to step over between the loads.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    #[inline]
    pub unsafe fn load_all<F: Fold, const N: usize>(
        &self,
        places: [(Global<u8>, u32); N],
        len: usize,
    ) -> [Pack; N] {
        // SAFETY: the caller's contract.
        unsafe {
            if self.reach == Reach::Aligned && self.len.is_multiple_of(len as u32) {
                let at = |(start, first): (Global<u8>, u32)| {
                    start.add(u64::from(first) * F::SIZE as u64)
                };
                return places.map(|place| Pack::load(at(place), len * F::SIZE, true));
            }
            places.map(|(start, first)| self.load::<F>(start, first, len))
        }
    }

    /// # Safety
    /// As for [`load`](Self::load), and no other thread may use those elements.
    #[inline]
    pub unsafe fn store<F: Fold>(&self, start: Global<u8>, first: u32, len: usize, pack: Pack) {
        let (at, left) = (start.byte_offset(i64::from(first) * self.stride), self.len - first);
        // SAFETY: the caller's contract.
        unsafe {
            if self.reach == Reach::Aligned && left >= len as u32 {
                return pack.store(at, len * F::SIZE);
            }
            (0..len).for_each(|nth| {
                if (nth as u32) < left {
                    let place = at.byte_offset(nth as i64 * self.stride);
                    place.store_sized(F::SIZE as u32, pack.element(nth, F::SIZE));
                }
            });
        }
    }
}
